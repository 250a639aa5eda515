#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/loaded_rules.h"
#include "cluster/pieces/relation.h"
#include "report/check_report.h"

// The steps from a rules file to a program whose relations lie on a cluster, as load_rules is for one machine.
namespace limno::cluster {

struct SpreadRules {
  // Its tables have columns and no rows. A rule that reads a view which failed, or cannot be distributed, has that
  // among its `mistakes` and no `index`, though it is still in the program.
  LoadedRules loaded;
  // As the program's relations: each source that was read, and each view that a rule with an `index` reads.
  std::vector<std::optional<Relation>> relations;
  std::vector<Shape> shapes;          // as the program's relations
  std::string recipe;                 // for rebuild_program
  std::vector<SourceReport> sources;  // as describe_sources gives them
};

// `file` is from open_rules. A source whose location is one of the cluster's frames is read from there.
// All mistakes and remarks are added to `report`, and stop only the rules that they touch.
SpreadRules spread_rules(Cluster& cluster, const RulesFile& file, const Job& job, Report& report);

struct SpreadChange {
  Relation rows;  // with ids from 0, and the keys of its pieces as those of the source
  SourceReport report;
};

// Rows that are to be inserted into or deleted from the source `relation`, from a path or frame. Their columns are in
// its order and of its types, so `shapes` serves to decode them; rows.shape.columns tells which they have. A cell of
// another type is a misfit. Throws Error if one cannot be read, if a value has more digits after the point than its
// column, or if they lack a column that was read, unless they `are_deletes`.
SpreadChange spread_change(Cluster& cluster, const RulesFile& file, const SpreadRules& rules, ir::RelationId relation,
                           const std::string& location, bool are_deletes, const Job& job);

}  // namespace limno::cluster
