#include "engine/delta/views/layout.h"

#include <algorithm>

#include "engine/delta/rule_query.h"
#include "engine/derive/derive.h"

namespace limno::views {

ColumnId members_column(const ir::Select& groups) {
  const auto is_aggregate = [](const ir::ExprPtr& output) { return ir::is_aggregate(output->op); };
  return static_cast<ColumnId>(std::ranges::find_if(groups.outputs, is_aggregate) - groups.outputs.begin());
}

void for_each_expr(const ir::Select& select, const std::function<void(const ir::ExprPtr&)>& visit) {
  for (const ir::Exprs* exprs : {&select.from.conditions, &select.group_by, &select.outputs}) {
    std::ranges::for_each(*exprs, visit);
  }
}

Reads reads_of(const ir::Relation& view, const ir::Program& program) {
  Reads reads;
  if (view.derivation) {
    for (const ir::RelationId id : relations_read(view)) reads[id] = first_columns(program.relations[id].schema.size());
  }
  upkeep::Reads cells;
  for (const ir::Select& select : view.selects) {
    upkeep::add_reads({.from = select.from, .alternatives = {select.group_by}, .outputs = select.outputs}, cells);
  }
  for (const auto& [relation, read] : cells) reads[relation] = upkeep::columns_of(read);
  return reads;
}

}  // namespace limno::views
