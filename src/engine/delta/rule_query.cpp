#include "engine/delta/rule_query.h"

#include <algorithm>
#include <set>

#include "engine/detect.h"
#include "engine/expression/row_number.h"
#include "engine/plan/normal_form.h"
#include "engine/violations.h"

namespace limno::upkeep {
namespace {

using ir::Op;

// Above the binder's variables, and below those that the engine adds.
constexpr ir::VarId apart = 1U << 22U;

void walk_query(const WatchedQuery& query, const std::function<void(const ir::Expr&)>& visit) {
  const auto walk_all = [&](const ir::Exprs& exprs) {
    for (const ir::ExprPtr& expr : exprs) ir::walk(*expr, visit);
  };
  walk_all(query.from.conditions);
  std::ranges::for_each(query.alternatives, walk_all);
  walk_all(query.outputs);
}

std::map<ir::VarId, ir::RelationId> relations_by_variable(const WatchedQuery& query) {
  std::map<ir::VarId, ir::RelationId> relations;
  const auto add = [&](const ir::Query& inner) {
    for (const ir::Atom& atom : inner.atoms) relations[atom.var] = atom.relation;
  };
  add(query.from);
  walk_query(query, [&](const ir::Expr& node) {
    if (node.query) add(*node.query);
  });
  return relations;
}

ir::Rule with_conditions(ir::Rule rule, const std::function<ir::ExprPtr(const ir::ExprPtr&)>& change) {
  for (ir::ExprPtr& condition : rule.premise.conditions) condition = change(condition);
  for (ir::Rule::Breach& breach : rule.breaches) {
    for (ir::ExprPtr& condition : breach.conditions) condition = change(condition);
  }
  return rule;
}

void set_apart(std::vector<ir::Atom>& atoms, ir::RelationId relations) {
  for (ir::Atom& atom : atoms) {
    atom.var += apart;
    atom.relation += relations;
  }
}

ir::ExprPtr set_apart(const ir::ExprPtr& expr, ir::RelationId relations) {
  ir::Expr copy = *expr;
  if (ir::reads_variable(copy.op)) copy.var += apart;
  for (ir::ExprPtr& arg : copy.args) arg = set_apart(arg, relations);
  if (copy.query) {
    ir::Query query = *copy.query;
    set_apart(query.atoms, relations);
    for (ir::ExprPtr& condition : query.conditions) condition = set_apart(condition, relations);
    copy.query = std::make_shared<const ir::Query>(std::move(query));
  }
  return ir::make(std::move(copy));
}

std::string fingerprint(const ir::Rule& rule) {
  std::string text;
  for (const ir::Atom& atom : rule.premise.atoms) text += std::to_string(atom.var) + ' ';
  for (const ir::ExprPtr& condition : rule.premise.conditions) text += ir::fingerprint(*condition);
  for (const ir::Rule::Breach& breach : rule.breaches) {
    text += '|';
    for (const ir::ExprPtr& condition : breach.conditions) text += ir::fingerprint(*condition);
  }
  return text;
}

Column no_cells(Type type, Int128 bound) {
  Column column = ColumnBuilder(type).finish();
  if (is_exact(type.kind)) column.ints = IntVector(0, -bound, bound);
  return column;
}

}  // namespace

void add_reads(const WatchedQuery& query, Reads& reads, const std::function<bool(const ir::Expr&)>& is_wanted) {
  const std::map<ir::VarId, ir::RelationId> relations = relations_by_variable(query);
  for (const auto& [var, relation] : relations) reads.try_emplace(relation);
  const auto add_cell = [&](const ir::Expr& node) {
    if (ir::reads_cell(node.op)) reads[relations.at(node.var)].push_back(ir::make(node));
  };
  if (!is_wanted) return walk_query(query, add_cell);
  walk_query(query, [&](const ir::Expr& node) {
    if (is_wanted(node)) ir::walk(node, add_cell);
  });
}

Reads reads_of(const WatchedQuery& query) {
  Reads reads;
  add_reads(query, reads);
  return reads;
}

std::vector<ColumnId> columns_of(const ir::Exprs& cells) {
  std::set<ColumnId> columns;
  for (const ir::ExprPtr& cell : cells) columns.insert(cell->column);
  return {columns.begin(), columns.end()};
}

TablePtr no_rows(const ir::Relation& relation, const ir::Exprs& cells, Int128 bound) {
  Table table{.name = relation.name, .schema = relation.schema};
  table.columns.resize(table.schema.size());
  for (const ColumnId id : columns_of(cells)) {
    const Field& field = table.schema[id];
    Column column = no_cells(field.type, bound);
    if (field.mostly) column.reread = share(no_cells(*field.mostly, bound));
    table.columns[id] = share(std::move(column));
  }
  return std::make_shared<const Table>(std::move(table));
}

bool has_subquery(const ir::Expr& expr) {
  return expr.query || std::ranges::any_of(expr.args, [](const ir::ExprPtr& arg) { return has_subquery(*arg); });
}

bool has_subquery(const WatchedQuery& query) { return relations_by_variable(query).size() > query.from.atoms.size(); }

WatchedQuery violations_query(const ir::Rule& rule) {
  WatchedQuery query{.from = rule.premise};
  for (const ir::Rule::Breach& breach : rule.breaches) query.alternatives.push_back(breach.conditions);
  return query;
}

WatchedQuery violations_query(const ir::Rule& before, const ir::Rule& after) {
  WatchedQuery query = violations_query(after);
  const ir::Rule other = set_apart(before, 0);
  for (std::size_t breach = 0; breach < other.breaches.size(); ++breach) {
    for (const ir::ExprPtr& condition : conditions_of(other, breach))
      query.outputs.push_back(move_to_atoms(condition, other, after));
  }
  return query;
}

WatchedQuery eligibility_query(const ir::Rule& rule, ir::RelationId relation) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  const ir::Atom& first = *std::ranges::find(atoms, relation, &ir::Atom::relation);
  WatchedQuery query{.from = {.atoms = {first}}};
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    if (atoms[atom].relation != relation) continue;
    for (ir::ExprPtr& condition : query.alternatives.emplace_back(own_conditions(rule, atom)))
      condition = rename_variables(condition, [&](ir::VarId var) { return var == atoms[atom].var ? first.var : var; });
  }
  return query;
}

IndexSpec key_group_index(const ir::Rule& rule, const ir::Program& program) {
  const ir::RelationId relation = rule.premise.atoms[0].relation;
  return serving_index(indexes_for(violations_query(rule), program),
                       index_on_columns(relation, program.relations[relation].schema, rule.dependency->key));
}

bool count_alike(const ir::Rule& a, const ir::Rule& b) {
  return &a == &b || (a.form == b.form && a.schema_findings == b.schema_findings &&
                      needs_eligible_rows(a) == needs_eligible_rows(b) && fingerprint(a) == fingerprint(b));
}

ir::Rule set_apart(const ir::Rule& rule, ir::RelationId relations) {
  ir::Rule copy = with_conditions(rule, [&](const ir::ExprPtr& condition) { return set_apart(condition, relations); });
  set_apart(copy.premise.atoms, relations);
  return copy;
}

ir::ExprPtr move_to_atoms(const ir::ExprPtr& expr, const ir::Rule& from, const ir::Rule& to) {
  const std::vector<ir::Atom>& atoms = from.premise.atoms;
  return rename_variables(expr, [&](ir::VarId var) {
    const auto atom = std::ranges::find(atoms, var, &ir::Atom::var);
    return atom == atoms.end() ? var : to.premise.atoms[atom - atoms.begin()].var;
  });
}

ir::Rule order_rows_by_number(const ir::Rule& rule) {
  const auto by_number = [](const ir::ExprPtr& node) -> ir::ExprPtr {
    if (!ir::is_order(node->op) || node->args[0]->op != Op::row) return nullptr;
    return ir::condition(node->op, {row_number(node->args[0]->var), row_number(node->args[1]->var)});
  };
  return with_conditions(rule, [&](const ir::ExprPtr& condition) { return ir::rewrite(condition, by_number); });
}

Buffer<RowId> numbers_of(const Table& table) {
  Buffer<RowId> numbers(table.rows);
  for (RowId row = 0; row < table.rows; ++row) numbers[row] = table.origins.number(row);
  return numbers;
}

void sort_without_repeats(Buffer<RowId>& numbers) {
  std::ranges::sort(numbers);
  numbers.resize(std::ranges::unique(numbers).begin() - numbers.begin());
}

}  // namespace limno::upkeep
