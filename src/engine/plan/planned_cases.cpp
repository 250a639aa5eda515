#include "engine/plan/planned_cases.h"

#include <algorithm>

#include "engine/join/key_index.h"
#include "engine/plan/cases.h"
#include "engine/plan/matches.h"
#include "engine/plan/normal_form.h"

namespace limno {
namespace {

bool any_empty(const Inputs& inputs) {
  return std::ranges::any_of(inputs, [](const Tuples& input) { return input.size == 0; });
}

Tuples semi_join(const Tuples& left, const Comparison& equality, const Tuples& right, Runtime& runtime) {
  const JoinKeys keys = code_equalities({&equality, 1}, left, right, runtime);
  const Buffer<RowId> partners = KeyIndex::of(keys.right, left.size, runtime)->find_all(keys.left, runtime.context);
  Buffer<RowId> items;
  for (RowId item = 0; item < partners.size(); ++item) {
    if (partners[item] != no_row) items.push_back(item);
  }
  return left.take(share(std::move(items)));
}

// A subquery is dear, so its input first loses the items that a smaller input has no partner for.
void reduce_by_neighbours(std::size_t input, PlannedCase& planned, Runtime& runtime) {
  Inputs& inputs = planned.inputs;
  for (const JoinAttribute& attribute : planned.conjunction.attributes) {
    const auto own = std::ranges::find(attribute.members, input, &JoinAttribute::Member::input);
    if (own == attribute.members.end()) continue;
    for (const JoinAttribute::Member& other : attribute.members) {
      if (inputs[other.input].size > inputs[input].size / 4 || other.input == input) continue;
      inputs[input] = semi_join(inputs[input], {attribute.op, own->value, other.value}, inputs[other.input], runtime);
    }
  }
}

PlannedCase plan_case(const ir::Exprs& conditions, const Inputs& inputs, Goal goal, Subqueries subqueries,
                      Runtime& runtime) {
  PlannedCase planned{sort_conditions(conditions, inputs, runtime.tuning), inputs};
  const Conjunction& conjunction = planned.conjunction;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    planned.inputs[i] = filter_tuples(inputs[i], without_subqueries(conjunction.filters[i]), runtime);
  }
  if (any_empty(planned.inputs)) return planned;
  if (subqueries == Subqueries::run) {
    if (filter_tuples({.size = 1}, conjunction.constant, runtime).size == 0) return planned;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ir::Exprs filters = with_subqueries(conjunction.filters[i]);
      if (filters.empty()) continue;
      reduce_by_neighbours(i, planned, runtime);
      planned.inputs[i] = filter_tuples(planned.inputs[i], filters, runtime);
      if (planned.inputs[i].size == 0) return planned;
    }
  }
  planned.plan = make_plan(conjunction, planned.inputs, goal, runtime);
  return planned;
}

// Filters on a lookup cost a pass over its result, but those on a streamed join a pass over all its pairs.
bool tests_pairs(const Plan& plan) {
  return std::ranges::any_of(
      plan.steps, [](const Plan::Step& step) { return step.method != Plan::Method::lookup && !step.filters.empty(); });
}

}  // namespace

bool plan_cases(const ir::Exprs& conditions, const Inputs& inputs, Goal goal, Subqueries subqueries, Runtime& runtime,
                const std::function<bool(PlannedCase&)>& use) {
  const ir::Exprs normal = normal_form(conditions);
  if (has_open_match(normal, inputs)) return plan_matches(normal, inputs, goal, subqueries, runtime, use);
  PlannedCase whole = plan_case(normal, inputs, goal, subqueries, runtime);
  if (!whole.plan || !tests_pairs(*whole.plan)) return use(whole);
  return std::ranges::all_of(disjoint_cases(conditions, inputs, runtime.tuning), [&](const ir::Exprs& one_case) {
    PlannedCase planned = plan_case(one_case, inputs, goal, subqueries, runtime);
    return use(planned);
  });
}

}  // namespace limno
