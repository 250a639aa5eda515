#include "engine/delta/views/layout.h"

#include <algorithm>
#include <numeric>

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
  for (const ir::Select& select : view.selects) {
    std::map<ir::VarId, std::vector<ColumnId>*> columns_of;
    const auto enter = [&](const ir::Query& query) {
      for (const ir::Atom& atom : query.atoms) columns_of[atom.var] = &reads[atom.relation];
    };
    enter(select.from);
    for_each_expr(select, [&](const ir::ExprPtr& expr) {
      ir::walk(*expr, [&](const ir::Expr& node) {
        if (node.query) enter(*node.query);
        if (ir::reads_cell(node.op)) columns_of.at(node.var)->push_back(node.column);
      });
    });
  }
  for (auto& [relation, columns] : reads) {
    std::ranges::sort(columns);
    columns.erase(std::ranges::unique(columns).begin(), columns.end());
  }
  return reads;
}

std::vector<ColumnId> first_columns(std::size_t count) {
  std::vector<ColumnId> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace limno::views
