#include "api/check_parts.h"

#include <numeric>

namespace limno {

std::vector<RuleReport> list_rules(const BoundProgram& bound) {
  std::vector<RuleReport> rules;
  for (const BoundRule& rule : bound.rules) {
    rules.push_back({.name = rule.name,
                     .description = rule.description,
                     .phrase = rule.phrase,
                     .sentence = rule.sentence,
                     .kind = rule.index ? bound.program.rules[*rule.index].kind : ir::RuleKind::conflict,
                     .status = rule.index ? Status::not_run : Status::error,
                     .errors = rule.mistakes});
  }
  return rules;
}

// A solution or a triple is known by all its terms, whichever of them a rule reads.
std::vector<std::vector<ColumnId>> shown_keys(const BoundProgram& bound, std::span<const TablePtr> tables) {
  std::vector<std::vector<ColumnId>> keys = bound.keys;
  for (std::size_t id = 0; id < keys.size(); ++id) {
    const ir::Relation& relation = bound.program.relations[id];
    if (!relation.derivation && !(tables[id] && tables[id]->graph)) continue;
    keys[id].resize(relation.schema.size());
    std::iota(keys[id].begin(), keys[id].end(), 0);
  }
  return keys;
}

void add_doubts(const BoundRule& rule, const LoadedRules& loaded, RuleReport& report) {
  report.notes_only_absences = report.notes.empty();
  for (const ir::RelationId id : rule.graph_views) {
    const ComputedGraphView& view = loaded.graph_views.at(id);
    report.notes.insert(report.notes.end(), view.doubts.begin(), view.doubts.end());
    if (view.likely_typo) report.notes_only_absences = false;
  }
}

}  // namespace limno
