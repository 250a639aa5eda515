#include "engine/delta/rule_delta.h"

#include <algorithm>

#include "engine/delta/neighbourhood_parts.h"
#include "engine/delta/rule_groups.h"
#include "engine/delta/rule_parts.h"
#include "engine/delta/rule_passed_over.h"
#include "engine/delta/rule_totals.h"
#include "engine/delta/walk/row_finder.h"
#include "engine/detect.h"
#include "engine/plan/normal_form.h"
#include "engine/view.h"
#include "engine/violations.h"

namespace limno {
namespace {

using namespace upkeep;

Count findings_only_in(const ir::Rule& rule, const ir::Rule& other) {
  return std::ranges::count_if(rule.schema_findings, [&](const std::string& finding) {
    return std::ranges::count(other.schema_findings, finding) == 0;
  });
}

// With such conditions a kernel counts the pairs of a whole table at about the cost of sorting it.
bool has_only_comparisons_between_rows(const ir::Rule& rule) {
  const auto reads_one_row = [](const ir::ExprPtr& expr) { return ir::free_variables(*expr).size() <= 1; };
  const auto is_plain = [&](const ir::ExprPtr& condition) {
    return reads_one_row(condition) ||
           (ir::is_comparison(condition->op) && std::ranges::all_of(condition->args, reads_one_row));
  };
  for (std::size_t breach = 0; breach < rule.breaches.size(); ++breach) {
    if (!std::ranges::all_of(normal_form(conditions_of(rule, breach)), is_plain)) return false;
  }
  return true;
}

// Joining a large change with the other rows, on each side and in each version, sorts those rows four times over.
bool is_cheaper_to_recount(const RuleInputs& inputs, const WatchedQuery& query, const SeenChanges& seen) {
  const auto is_much_changed = [&](const ir::Atom& atom) {
    const auto& [removed, added] = seen.changes[atom.relation];
    const std::size_t rows = (removed ? removed->rows : 0) + (added ? added->rows : 0);
    return probing::are_too_many_probes(rows, *inputs.stored[atom.relation]);
  };
  return std::ranges::all_of(query.from.atoms, is_much_changed) && can_gather_in_parts(query, inputs.program) &&
         has_only_comparisons_between_rows(inputs.after);
}

void update_counts(const RuleInputs& inputs, Versions& versions, bool whole, RuleUpdate& update) {
  const ir::Rule& rule = inputs.after;
  RuleState& state = update.state;
  const std::vector<ir::RelationId> relations = counted_relations(rule);
  for (std::size_t i = 0; i < relations.size(); ++i) {
    CountChanges moved = moved_counts(versions, relations[i], versions.runtime().context);
    if (rule.premise.atoms.size() == 1) {
      state.rows += static_cast<std::uint64_t>(versions.added() - versions.removed());
    } else {
      state.rows += static_cast<std::uint64_t>(gain_of_rows(moved, *inputs.counts[i], versions.runtime().context));
    }
    state.excess = state.rows;
    state.key_group_count = 0;
    if (rule.dependency) update_key_groups(inputs, versions, moved, whole, state);
    update.counts[i] = without_zeros(std::move(moved));
  }
}

}  // namespace

std::vector<ir::RelationId> counted_relations(const ir::Rule& rule) {
  return relations_read({.atoms = rule.premise.atoms});
}

bool have_same_atoms(const ir::Rule& a, const ir::Rule& b) {
  return std::ranges::equal(a.premise.atoms, b.premise.atoms, {}, &ir::Atom::relation, &ir::Atom::relation);
}

std::vector<IndexSpec> indexes_for(const ir::Rule& rule, const ir::Program& program) {
  std::vector<IndexSpec> specs;
  const auto add = [&](const WatchedQuery& query) {
    for (IndexSpec& spec : indexes_for(query, program)) add_index(specs, std::move(spec));
  };
  if (rule.premise.atoms.empty()) return specs;
  add(violations_query(rule));
  if (rule.dependency) add_index(specs, key_group_index(rule, program));
  if (!needs_eligible_rows(rule)) return specs;
  for (const ir::RelationId relation : counted_relations(rule)) add(eligibility_query(rule, relation));
  return specs;
}

RuleUpdate start_rule(const ir::Rule& rule, const ir::Program& program, const Detection& detection, Engine& engine) {
  RuleUpdate update{.state = {.violations = detection.violations,
                              .by_breach = detection.by_breach,
                              .rows = detection.rows,
                              .excess = detection.excess,
                              .skipped = detection.skipped,
                              .eligible_rows = detection.eligible_rows,
                              .misfit_rows = detection.misfit_rows,
                              .self_pairs = detection.self_pairs,
                              .key_group_count = detection.key_group_count},
                    .added = detection.violations};
  start_passed_over(rule, program, engine, update.state);
  for (const ir::RelationId relation : counted_relations(rule))
    update.counts.push_back(counts_of(rule, detection, relation, *engine.table(relation)));
  return update;
}

RuleUpdate update_rule(const RuleInputs& inputs, const TakeChanged& take, const Context& context) {
  const ir::Rule& rule = inputs.after;
  const bool afresh = !count_alike(inputs.before, rule);
  const WatchedQuery query = afresh ? violations_query(inputs.before, rule) : violations_query(rule);
  const SeenChanges seen = changes_seen_by(query, inputs.changes);
  RuleUpdate update{.state = inputs.state, .counts = std::vector<CountChanges>(counted_relations(rule).size())};
  if (!afresh) {
    update_passed_over(inputs, false, {}, update.state, context);
    if (seen.empty()) return update;
    if (needs_eligible_rows(rule)) update_eligible_rows(inputs, update.state, context);
    if (!take && update_in_parts(inputs, query, seen, update, context)) return update;
  }

  const bool whole = afresh || rule.premise.atoms.empty() || is_cheaper_to_recount(inputs, query, seen);
  Versions versions(inputs, seen,
                    whole ? gather_everything(query, inputs.program, inputs.stored, seen.changes, false, context)
                          : neighbourhood_of(query, inputs.program, inputs.stored, seen.changes, context),
                    whole, context);
  if (afresh) {
    update_passed_over(inputs, true, versions.runtime().tables, update.state, context);
    update.state.eligible_rows = count_eligible_rows(versions.after().rule, versions.runtime());
  }
  update_totals(inputs, versions, whole, update.state);
  update_counts(inputs, versions, whole, update);
  update.added = versions.added() + findings_only_in(rule, inputs.before);
  update.removed = versions.removed() + findings_only_in(inputs.before, rule);
  if (take) {
    versions.list(false, take);
    versions.list(true, take);
  }
  return update;
}

}  // namespace limno
