#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/loans.h"
#include "workspace/frozen_rules.h"
#include "workspace/records.h"
#include "workspace/workspace.h"

// What the files that implement Workspace share.
namespace limno {

// Some violations of a rule, by the numbers of their rows.
struct NumberedViolations {
  std::size_t rule = 0, breach = 0, size = 0;
  std::vector<Buffer<RowId>> numbers;  // as the atoms

  NumberedViolations(const ir::Program& program, std::size_t rule_index, const std::vector<TablePtr>& tables,
                     const ViolationBatch& batch);
};

struct Workspace::State {
  std::filesystem::path folder;
  const Context& context;
  Value now;
  Store store;

  Definition definition;
  syntax::File syntax;
  FrozenRules rules;  // bound for `results.clock`
  std::vector<Source> sources;
  StoredResults results;
  bool outdated = false;  // what is stored was made for another layout
  Loans loans{context.loans};

  const ir::Program& program() const { return rules.maintained.program; }
  // Throws Error unless the rules are bound and the stored results are theirs.
  void require_results() const;

  std::string relation_name(ir::RelationId relation) const;
  static std::string counts_name(std::size_t rule, ir::RelationId relation);
  // Null for a view that no rule needs.
  std::vector<const StoredRelation*> relations() const;
  std::vector<const StoredCounts*> counts(std::size_t rule) const;
  // A source's finder among them.
  std::vector<IndexSpec> indexes(ir::RelationId relation) const;

  // Gives stored rows the name, schema and graph facts of their relation.
  Table dressed(ir::RelationId relation, Table rows) const;
  // Their rows must be in the store.
  void show(NumberedViolations violations, bool added, const TakeRuleChanged& take) const;

  void add_counts(std::size_t rule, const RuleUpdate& update);

  class Update;
  class Rebuild;
};

}  // namespace limno
