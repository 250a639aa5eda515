#include "api/workspace_result.h"

#include "api/aggregate_values.h"
#include "api/check_parts.h"
#include "api/loaded_rules.h"
#include "report/describe_rule.h"
#include "rules/match_call.h"

namespace limno {
namespace {

SourceReport describe_stored(const Workspace& workspace, const Workspace::Source& source) {
  const FrozenSource& frozen = workspace.definition().sources.at(source.name);
  SourceReport report{.name = source.name,
                      .rows = workspace.rows(source.relation).rows(),
                      .bad_rows = frozen.bad_rows,
                      .files = frozen.files,
                      .columns = frozen.schema.size(),
                      .is_graph = frozen.graph.has_value(),
                      .notes = frozen.notes};
  for (const std::uint64_t misfits : frozen.misfits) report.misfits += misfits;
  rank_notes(report);
  return report;
}

// In the order of the rules file, as `check` has them.
std::vector<SourceReport> describe_sources(const Workspace& workspace) {
  std::vector<SourceReport> sources;
  for (const SourceNeed& need : find_sources(workspace.syntax())) {
    for (const Workspace::Source& source : workspace.sources()) {
      if (source.name == need.spec.name) sources.push_back(describe_stored(workspace, source));
    }
  }
  return sources;
}

void add_notes(const Workspace& workspace, std::size_t index, RuleReport& report) {
  const BoundProgram& bound = workspace.bound();
  for (std::string& note : ir::model_notes(bound.program, bound.program.rules[index])) {
    report.notes.push_back(std::move(note));
  }
  report.notes_only_absences = report.notes.empty();
  for (const ir::RelationId id : bound.rules[index].graph_views) {
    const FrozenView& view = workspace.definition().graph_views.at(bound.program.relations[id].name);
    report.notes.insert(report.notes.end(), view.doubts.begin(), view.doubts.end());
    if (view.likely_typo) report.notes_only_absences = false;
  }
}

void describe_found(const Workspace& workspace, std::size_t index, StoredDetection result,
                    const std::vector<ShownCells>& computed, RuleReport& report) {
  const BoundProgram& bound = workspace.bound();
  const ir::Rule& rule = bound.program.rules[index];
  const StoredDetection found = workspace.for_report(index, std::move(result));
  const RuleRows rows(bound.program, rule, found.tables, shown_keys(bound, found.tables),
                      prefixes_of(workspace.syntax()));
  std::uint64_t table_rows = 0;
  for (const ir::RelationId relation : relations_of(rule)) table_rows += workspace.rows(relation).rows();
  describe_rule(report, bound.program, rows, found.detection, computed, table_rows);
  add_notes(workspace, index, report);
}

void describe_stored(const Workspace& workspace, std::size_t index, std::size_t examples, const Context& context,
                     RuleReport& report) {
  const ir::Program& program = workspace.bound().program;
  StoredDetection found = workspace.result(index, examples);
  std::vector<ShownCells> computed;
  if (!found.detection.examples.empty()) {
    // These only add to the examples, so the rule's result stands without them.
    attempt([&] {
      computed = aggregate_values(program, found.tables, program.rules[index], found.detection.examples, context,
                                  &workspace.maintained());
    });
  }
  describe_found(workspace, index, std::move(found), computed, report);
}

}  // namespace

void describe_workspace(const Workspace& workspace, std::size_t examples, const Context& context, CheckReport& report,
                        std::vector<CheckedRule> checked) {
  report.of_workspace = true;
  report.rules_file = workspace.definition().texts.front().name;
  report.rules = list_rules(workspace.bound());
  report.sources = describe_sources(workspace);
  for (std::size_t i = 0; i < report.rules.size(); ++i) {
    RuleReport& rule = report.rules[i];
    auto error = attempt([&] {
      if (checked.empty()) return describe_stored(workspace, i, examples, context, rule);
      describe_found(workspace, i, {std::move(checked[i].detection)}, checked[i].computed, rule);
    });
    if (!error) continue;
    rule.status = Status::error;
    rule.errors.push_back(*error);
    report.add_error(*std::move(error));
  }
}

}  // namespace limno
