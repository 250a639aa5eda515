#include "repair/clauses.h"

#include <algorithm>

#include "engine/violations.h"
#include "rules/print.h"

namespace limno::blame {
namespace {

using ir::Op;

// A rule's author puts what is in doubt after the arrow. Equalities before it only say which rows are meant.
constexpr double demanded = 1, contributing = 0.25, selecting = 0.1;

class RoleFinder {
 public:
  RoleFinder(const ir::Rule& rule, Clause& clause) : rule_(rule), clause_(clause) {}

  void add_condition(const ir::Expr& condition) {
    const Op op = condition.op == Op::negation ? condition.args[0]->op : condition.op;
    const bool selects = condition.op == Op::equal || condition.op == Op::in || op == Op::is_null;
    add(condition, selects ? selecting : clause_.demand ? contributing : demanded);
  }

  // In `total = price * quantity` the total is what was derived.
  void add_demand(const ir::Expr& demand) {
    if (!ir::is_comparison(demand.op)) return add(demand, demanded);
    const bool has_lone_cell = plain_cell(*demand.args[0]) != nullptr || plain_cell(*demand.args[1]) != nullptr;
    for (const ir::ExprPtr& side : demand.args) {
      const bool derives = has_lone_cell && plain_cell(*side) == nullptr;
      add(*side, !derives ? demanded : ir::is_deferred(*side) ? selecting : contributing);
    }
  }

 private:
  void add(const ir::Expr& expr, double weight) {
    ir::walk(expr, [&](const ir::Expr& node) {
      const std::size_t atom = atom_of(rule_, node.var);
      if (!ir::reads_cell(node.op) || atom == rule_.premise.atoms.size()) return;
      const auto known = std::ranges::find_if(
          clause_.roles, [&](const Role& role) { return role.atom == atom && role.column == node.column; });
      if (known == clause_.roles.end()) return clause_.roles.push_back({atom, node.column, weight});
      known->weight = std::max(known->weight, weight);
    });
  }

  const ir::Rule& rule_;
  Clause& clause_;
};

bool reads(const ir::Expr& expr, ir::VarId var, ColumnId column) {
  bool found = false;
  ir::walk(expr,
           [&](const ir::Expr& node) { found |= ir::reads_cell(node.op) && node.var == var && node.column == column; });
  return found;
}

}  // namespace

const ir::Expr* plain_cell(const ir::Expr& expr) {
  if (expr.op == Op::cast) return plain_cell(*expr.args[0]);
  return ir::reads_cell(expr.op) ? &expr : nullptr;
}

std::size_t atom_of(const ir::Rule& rule, ir::VarId var) {
  return std::ranges::find(rule.premise.atoms, var, &ir::Atom::var) - rule.premise.atoms.begin();
}

ir::ExprPtr Clause::value_demanded_of(ir::VarId var, ColumnId column) const {
  if (!demand || (demand->op != Op::equal && demand->op != Op::same_value)) return nullptr;
  for (const std::size_t side : {0, 1}) {
    const ir::Expr* cell = plain_cell(*demand->args[side]);
    const ir::ExprPtr& other = demand->args[1 - side];
    if (cell != nullptr && reads(*cell, var, column) && !reads(*other, var, column)) return other;
  }
  return nullptr;
}

ir::Exprs failing(const ir::Rule& rule, ir::Exprs demands) {
  if (demands.size() == rule.consequence.size()) return conditions_of(rule, 0);
  ir::Exprs conditions = rule.premise.conditions;
  const ir::ExprPtr all = demands.size() == 1 ? demands.front() : ir::condition(Op::all, std::move(demands));
  conditions.push_back(ir::condition(rule.breaches.front().conditions.front()->op, {all}));
  return conditions;
}

std::vector<Clause> clauses_of(const ir::Program& program, std::uint32_t rule_id) {
  const ir::Rule& rule = program.rules[rule_id];
  std::vector<Clause> clauses;
  for (const ir::ExprPtr& demand : rule.consequence) clauses.push_back({rule_id, failing(rule, {demand}), demand});
  for (std::size_t breach = 0; rule.consequence.empty() && breach < rule.breaches.size(); ++breach)
    clauses.push_back({rule_id, conditions_of(rule, breach)});

  const std::vector<std::vector<ColumnId>> compared = ir::compared_columns(rule);
  for (Clause& clause : clauses) {
    RoleFinder finder(rule, clause);
    if (clause.demand) finder.add_demand(*clause.demand);
    for (const ir::ExprPtr& condition : clause.demand ? rule.premise.conditions : clause.conditions)
      finder.add_condition(*condition);
    for (std::size_t atom = 0; atom < compared.size(); ++atom) {
      if (compared[atom].empty()) clause.roles.push_back({atom, whole_row, selecting});
    }
  }
  return clauses;
}

}  // namespace limno::blame
