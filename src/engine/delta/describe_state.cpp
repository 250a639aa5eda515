#include <algorithm>

#include "engine/delta/rule_examples.h"
#include "engine/delta/rule_groups.h"
#include "engine/detect.h"

namespace limno {
namespace {

using namespace upkeep;

// The rows from which a report can work out the examples' aggregates.
std::vector<Buffer<RowId>> rows_of_aggregates(const ir::Rule& rule, const ir::Program& program, StoredRelations stored,
                                              const std::vector<Example>& examples, const Context& context) {
  const WatchedQuery query = violations_query(rule);
  bool has_aggregate = false;
  for (const ir::Exprs* conditions : {&rule.premise.conditions, &rule.consequence}) {
    for (const ir::ExprPtr& condition : *conditions)
      ir::walk(*condition, [&](const ir::Expr& node) { has_aggregate |= ir::is_aggregate(node.op); });
  }
  std::vector<Buffer<RowId>> numbers(program.relations.size());
  if (examples.empty() || !has_aggregate || rule.form == ir::Form::periods) return numbers;
  if (rule.premise.atoms.empty()) {
    for (const auto& [relation, cells] : reads_of(query))
      numbers[relation] = numbers_of(stored[relation]->all({}, context));
    return numbers;
  }
  std::set<RowId> firsts;
  for (const Example& example : examples) firsts.insert(example.rows[0]);
  const std::vector<TablePtr> tables =
      gather_around(query, program, stored, 0, std::vector(firsts.begin(), firsts.end()), context);
  for (std::size_t relation = 0; relation < tables.size(); ++relation) {
    if (tables[relation]) numbers[relation] = numbers_of(*tables[relation]);
  }
  return numbers;
}

}  // namespace

StoredDetection describe_state(const ir::Rule& rule, const ir::Program& program, const RuleState& state,
                               StoredRelations stored, std::span<const StoredCounts* const> counts,
                               std::size_t examples, const Context& context) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  const bool is_violated = state.violations > rule.schema_findings.size();
  Detection detection{.violations = state.violations,
                      .rows = state.rows,
                      .excess = state.excess,
                      .skipped = state.skipped,
                      .by_breach = state.by_breach,
                      .eligible_rows = state.eligible_rows,
                      .misfit_rows = state.misfit_rows,
                      .symmetric = is_violated && is_symmetric(rule),
                      .self_pairs = state.self_pairs,
                      .key_group_count = state.key_group_count};
  judge(rule, program, [&](ir::RelationId source) { return stored[source]->rows(); }, detection);
  if (is_violated && examples > 0) {
    if (atoms.empty()) {
      detection.examples.emplace_back();
    } else if (rule.dependency) {
      describe_key_groups(rule, program, *stored[atoms[0].relation], *counts[0], examples, detection, context);
    } else {
      detection.examples = find_examples(rule, program, stored, counts, examples, context);
    }
  }

  std::vector<Buffer<RowId>> numbers = rows_of_aggregates(rule, program, stored, detection.examples, context);
  for_shown_rows(detection, [&](std::size_t atom, RowId& row) { numbers[atoms[atom].relation].push_back(row); });
  std::vector<TablePtr> tables(program.relations.size());
  for (const auto& [relation, cells] : reads_of(violations_query(rule))) {
    sort_without_repeats(numbers[relation]);
    tables[relation] = std::make_shared<const Table>(stored[relation]->take(numbers[relation], columns_of(cells)));
  }
  for_shown_rows(detection, [&](std::size_t atom, RowId& row) {
    const Buffer<RowId>& shown = numbers[atoms[atom].relation];
    row = static_cast<RowId>(std::ranges::lower_bound(shown, row) - shown.begin());
  });
  return {std::move(detection), std::move(tables)};
}

}  // namespace limno
