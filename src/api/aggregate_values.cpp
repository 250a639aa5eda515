#include "api/aggregate_values.h"

#include <algorithm>

#include "engine/delta/view_delta.h"
#include "engine/view.h"
#include "report/rule_rows.h"
#include "rules/print.h"

namespace limno {
namespace {

// Those that are in no other subquery, and so have one value for each violation.
void collect_aggregates(const ir::ExprPtr& expr, ir::Exprs& found) {
  if (!expr->query) {
    for (const ir::ExprPtr& argument : expr->args) collect_aggregates(argument, found);
    return;
  }
  const auto same = [&](const ir::ExprPtr& other) { return ir::fingerprint(*other) == ir::fingerprint(*expr); };
  if (ir::is_aggregate(expr->op) && std::ranges::none_of(found, same)) found.push_back(expr);
}

// The rows that the examples' variables take, and then the aggregates.
ir::Relation view_of(const ir::Rule& rule, std::span<const Example> examples, const ir::Exprs& aggregates) {
  ir::Select select{.from = rule.premise};
  for (std::size_t variable = 0; variable < rule.premise.atoms.size(); ++variable) {
    const ir::ExprPtr row = ir::row(rule.premise.atoms[variable].var);
    ir::Exprs one_of{row};
    for (const Example& example : examples) one_of.push_back(ir::literal(Value::integer(example.rows[variable])));
    select.from.conditions.push_back(ir::condition(ir::Op::in, std::move(one_of)));
    select.outputs.push_back(row);
  }
  select.outputs.insert(select.outputs.end(), aggregates.begin(), aggregates.end());
  ir::Relation view{.name = rule.name};
  for (const ir::ExprPtr& output : select.outputs) view.schema.push_back({.type = output->type});
  view.selects.push_back(std::move(select));
  return view;
}

}  // namespace

ir::Exprs shown_aggregates(const ir::Rule& rule) {
  // `periods` is lowered to subqueries that its author never wrote.
  if (rule.form == ir::Form::periods) return {};
  ir::Exprs aggregates;
  for (const ir::ExprPtr& condition : rule.premise.conditions) collect_aggregates(condition, aggregates);
  for (const ir::ExprPtr& condition : rule.consequence) collect_aggregates(condition, aggregates);
  return aggregates;
}

std::vector<ShownCells> aggregate_values(const ir::Program& program, const std::vector<TablePtr>& tables,
                                         const ir::Rule& rule, const std::vector<Example>& examples,
                                         const Context& context, const MaintainedProgram* maintained) {
  const ir::Exprs aggregates = shown_aggregates(rule);
  if (examples.empty() || aggregates.empty()) return {};

  const std::size_t variables = rule.premise.atoms.size();
  // The view has every pairing of the examples' rows, which grows fast with more variables.
  const auto first = std::span(examples).first(std::min(examples.size(), variables > 1 ? std::size_t{10} : 1000));
  ir::Program extended{.relations = maintained != nullptr ? maintained->program.relations : program.relations};
  const auto id = static_cast<ir::RelationId>(extended.relations.size());
  ir::Select& select = extended.relations.emplace_back(view_of(rule, first, aggregates)).selects.front();
  if (maintained != nullptr) {
    for (ir::Exprs* exprs : {&select.from.conditions, &select.outputs}) {
      for (ir::ExprPtr& expr : *exprs) expr = as_maintained(expr, *maintained);
    }
    const auto is_missing = [&](ir::RelationId relation) { return !tables[relation]; };
    if (std::ranges::any_of(relations_read(select.from, select.outputs), is_missing)) return {};
  }
  std::vector<TablePtr> sources = tables;
  sources.emplace_back();
  const TablePtr view = Engine(extended, sources, context).table(id);

  const ir::Naming naming = ir::naming_of(program, rule);
  std::vector<ShownCells> values(examples.size());
  for (RowId row = 0; row < view->rows; ++row) {
    std::vector<RowId> taken;
    for (std::size_t i = 0; i < variables; ++i) taken.push_back(static_cast<RowId>(view->columns[i]->ints[row]));
    const auto example = std::ranges::find(first, taken, &Example::rows);
    for (std::size_t i = 0; example != first.end() && i < aggregates.size(); ++i) {
      values[example - first.begin()].push_back(
          show_cell(ir::print(*aggregates[i], naming), *view->columns[variables + i], row));
    }
  }
  return values;
}

}  // namespace limno
