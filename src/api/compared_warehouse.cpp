#include "api/compared_warehouse.h"

#include <fmt/format.h>

#include "engine/engine.h"
#include "engine/expression/evaluate.h"

namespace limno {
namespace {

constexpr ir::VarId real_row = 0;

// Through a view, since a scope may hold subqueries.
Buffer<std::uint8_t> rows_in_scope(const ir::Target& target, const ir::Program& program, std::vector<TablePtr> tables,
                                   const Context& context) {
  if (target.scope.empty()) return {};
  auto in_scope = Buffer<std::uint8_t>::zeroed(tables[target.relation]->rows);
  const ir::ExprPtr row = ir::row(real_row);
  const ir::Query query{.atoms = {{real_row, target.relation, target.name}}, .conditions = target.scope};
  ir::Program extended{.relations = program.relations};
  const auto view = static_cast<ir::RelationId>(extended.relations.size());
  extended.relations.push_back(
      {.name = target.name, .schema = {Field{.type = row->type}}, .selects = {{.from = query, .outputs = {row}}}});
  tables.resize(extended.relations.size());
  const TablePtr chosen = Engine(extended, std::move(tables), context).table(view);
  for (std::size_t i = 0; i < chosen->rows; ++i) in_scope[static_cast<RowId>(chosen->columns.front()->ints[i])] = 1;
  return in_scope;
}

warehouse::Facts encode_rows(const ir::Target& target, const TablePtr& table, warehouse::Constants& constants,
                             const Context& context) {
  const Tuples rows = Tuples::all_rows(real_row, table);
  warehouse::Facts facts{.size = table->rows};
  for (const ir::TargetColumn& column : target.columns) {
    facts.columns.push_back(column.real->op == ir::Op::column
                                ? constants.encode(*table->columns[column.real->column], context)
                                : constants.encode(evaluate(column.real, rows, context), context));
  }
  return facts;
}

}  // namespace

warehouse::Warehouse encode_warehouse(const ir::Mapping& mapping, const ir::Program& program,
                                      const std::vector<TablePtr>& tables, warehouse::Constants& constants,
                                      const Context& context) {
  warehouse::Warehouse real;
  for (const ir::Target& target : mapping.targets) {
    if (!target.has_data) {
      throw Error({.code = "unbound-source",
                   .where = target.where,
                   .message = fmt::format("the target '{}' has no data to compare", target.name),
                   .hint = fmt::format("give it a path here, or write {}=PATH on the command line", target.name)});
    }
    real.instance.targets.push_back(encode_rows(target, tables[target.relation], constants, context));
    real.in_scope.push_back(rows_in_scope(target, program, tables, context));
  }
  return real;
}

const Schema& ComparedWarehouse::schema(ir::TargetId target) const {
  return mapping.program.relations[mapping.targets[target].relation].schema;
}

warehouse::Term ComparedWarehouse::expected(ir::TargetId target, RowId fact, ColumnId column) const {
  const warehouse::Term term = core.targets[target].columns[column][fact];
  return warehouse::is_unknown(term) ? comparison.bindings[warehouse::unknown_of(term)] : term;
}

ShownCell ComparedWarehouse::show_term(ir::TargetId target, ColumnId column, warehouse::Term term) const {
  const Field& field = schema(target)[column];
  if (warehouse::is_unknown(term)) return {field.name, "", field.type.kind, State::spoilt};
  const Value value = constants.decode(term, field.type);
  return {field.name, to_text(value), field.type.kind, value.state};
}

ShownCell ComparedWarehouse::show_real(ir::TargetId target, RowId row, ColumnId column) const {
  ShownCell cell = show_term(target, column, real.instance.targets[target].columns[column][row]);
  if (cell.state == State::null) return cell;
  ir::walk(*mapping.targets[target].columns[column].real, [&](const ir::Expr& expr) {
    if (ir::reads_cell(expr.op)) cell.spelling = real_table(target).columns[expr.column]->spelling(row);
  });
  return cell;
}

}  // namespace limno
