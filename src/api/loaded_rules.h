#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/file_guard.h"
#include "api/given_data.h"
#include "api/run_job.h"
#include "rules/bind.h"
#include "rules/sources.h"
#include "table/graph.h"

// The steps from a rules file to a program with its tables, which every job on rules takes.
namespace limno {

// A rules file, and where its data is.
struct RulesFile {
  syntax::File syntax;
  std::vector<SourceText> texts;            // of the file, and then of those that it includes
  std::vector<SourceNeed> sources;          // those to read; one with no location was given no path
  std::vector<Data> data;                   // that was given, each under the name of its source
  std::vector<Data> converted;              // those of them that are read with other options than the rules give
  std::optional<Diagnostic> unusable_data;  // why the given data cannot be used, if so
  FileGuard guard;                          // protects the rules and all their data, read or not
  bool may_be_empty = false;                // as those of a workspace, which can get its rules later
};

struct LoadedSource {
  std::string name;
  Source source;  // has no table if there is an error
  std::optional<Diagnostic> error;
  bool in_memory = false;
};

struct ComputedGraphView {
  std::string english;
  std::vector<std::string> doubts;  // names in it that may be misspelt; a note on each rule that reads it
  bool likely_typo = false;
};

struct LoadedRules {
  BoundProgram bound;
  std::vector<LoadedSource> sources;
  std::vector<TablePtr>
      tables;  // as the program's relations, for an Engine: the sources, and what `sparql` views are made of
  std::map<ir::RelationId, ComputedGraphView> graph_views;
  std::vector<Prefix> prefixes;  // all that its queries can use
};

// All that the file's queries can use.
std::vector<Prefix> prefixes_of(const syntax::File& file);

// Throws Error if there is nothing to go on with. Lesser mistakes are added to `report`. `loans` are the job's.
RulesFile open_rules(const std::filesystem::path& path, std::span<const Data> data, std::span<const std::string> only,
                     Report& report, const Loans* loans = nullptr);

// For a job that must replace an older report whatever goes wrong: data that cannot be used is left in the file, whose
// guard is whole. The job claims its outputs, and then calls one of the next two.
RulesFile open_rules_for_report(const std::filesystem::path& path, std::span<const Data> data,
                                std::span<const std::string> only, Report& report, const Loans* loans);
void require_usable_data(const RulesFile& file);
// Runs `work` if the data can be used. Why not, or why it failed, is added to `report`.
void attempt_with_data(const RulesFile& file, Report& report, const std::function<void()>& work);

// The rules of `file` with other data, which a workspace remembers.
RulesFile with_earlier_data(RulesFile file, std::span<const Data> data, Report& report);

// The same for texts as RulesFile has them. No rules file is read.
RulesFile open_rule_texts(std::vector<SourceText> texts, std::span<const Data> data, Report& report);

// Whether a job on a mapping looks at the real targets, or needs only their columns and types.
enum class RealTargets : std::uint8_t { needed, optional };

// As open_rules_for_report, with all the file's targets. Where real targets are optional, the rules are left out, and a
// target with a column list is not read. `only` chooses among the rules. Throws Error if the file has no target.
RulesFile open_mapping(const std::filesystem::path& path, std::span<const Data> data, RealTargets real, Report& report,
                       const Loans* loans = nullptr, std::span<const std::string> only = {});

// Applies the values of `--with` to the sources that were given data. Throws Error.
void read_data_with(std::span<const std::string> with, RulesFile& file);

// Throws Error if data that was given could not be read, so that `output` would list only a part of what it should.
void require_given_data(const RulesFile& file, const LoadedRules& loaded, const std::filesystem::path& output);

// Reads the sources, computes the `sparql` views and binds the rules.
// All mistakes are added to `report`, and stop only the rules that they touch.
// A source that has the name of one of `at_hand` is that table.
LoadedRules load_rules(const RulesFile& file, const Job& job, Report& report, std::span<const TablePtr> at_hand = {});

// The two steps of load_rules. The first reads those that have a path, the tables of a database as of one instant.
std::vector<LoadedSource> load_sources(const std::vector<SourceNeed>& needs,
                                       const std::function<Source(const SourceSpec&, const ColumnChoice&)>& read);
// With `make_graph_view`, that computes the `sparql` views, and the result has nothing of them.
LoadedRules bind_rules(const RulesFile& file, std::vector<LoadedSource> sources, const Job& job, Report& report,
                       const GraphViewMaker& make_graph_view = {});

}  // namespace limno
