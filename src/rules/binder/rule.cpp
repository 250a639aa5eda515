#include <algorithm>

#include "rules/binder/expression.h"
#include "rules/binder/statements.h"

namespace limno::binder {
namespace {

using ir::Op;
using ir::RuleKind;

bool is_same(const syntax::Expr& expr) { return expr.node == syntax::Node::call && expr.name.text == "same"; }

RuleKind kind_of_comparison(const ir::Expr& condition, const ir::Query& premise, const Catalog& catalog) {
  if (condition.op != Op::equal && condition.op != Op::not_equal) return RuleKind::conflict;
  const auto table_if_entity = [&](const ir::Expr& side) -> const Catalog::Entry* {
    const auto atom = std::ranges::find(premise.atoms, side.var, &ir::Atom::var);
    if (!ir::reads_cell(side.op) || atom == premise.atoms.end()) return nullptr;
    const Catalog::Entry* table = catalog.find(catalog.relation(atom->relation).name);
    return table->entity == side.column ? table : nullptr;
  };
  const Catalog::Entry* left = table_if_entity(*condition.args[0]);
  const Catalog::Entry* right = table_if_entity(*condition.args[1]);
  const bool entities = left != nullptr && right != nullptr && condition.args[0]->var != condition.args[1]->var &&
                        (left == right || (left->declares_entity && right->declares_entity));
  if (!entities) return RuleKind::conflict;
  return condition.op == Op::equal ? RuleKind::duplicate : RuleKind::mismatch;
}

RuleKind kind_of(const syntax::Rule& written, const ir::Rule& rule, const Catalog& catalog) {
  if (written.consequence.size() == 1) {
    const syntax::Expr& only = written.consequence.front();
    if (is_same(only)) return RuleKind::duplicate;
    if (only.op == Op::negation && is_same(only.args.front())) return RuleKind::mismatch;
  }
  if (rule.consequence.size() != 1) return RuleKind::conflict;
  return kind_of_comparison(*rule.consequence.front(), rule.premise, catalog);
}

}  // namespace

ir::Rule::Breach breach_of(const ir::Rule& rule) {
  if (rule.form == ir::Form::denial || rule.form == ir::Form::unique) return {};
  Op failure = rule.premise.atoms.size() == 1 ? Op::is_false_or_spoilt : Op::negation;
  if (rule.form == ir::Form::whole_table) failure = Op::is_not_true;
  return {.conditions = {ir::condition(failure, {joined(Op::all, rule.consequence)})}};
}

ir::Rule bind_rule(const syntax::Rule& rule, const Catalog& catalog, std::vector<Diagnostic>& mistakes) {
  ir::Rule bound{.name = rule.name.text,
                 .description = rule.description,
                 .where = rule.name.where,
                 .form = rule.form,
                 .warn = rule.warn,
                 .tolerance = rule.tolerance};
  Scope scope(catalog, mistakes);
  if (rule.shorthand.table.text.empty()) {
    ExpressionBinder binder(scope, {});
    bound.premise = binder.query(rule.premise);
    for (const syntax::Expr& condition : rule.consequence) binder.add_condition(condition, bound.consequence);
  } else {
    expand_shorthand(rule.shorthand, scope, bound);
  }
  if (bound.breaches.empty()) bound.breaches.push_back(breach_of(bound));
  for (const ir::ExprPtr& condition : bound.premise.conditions) scope.check_date_order(*condition);
  for (const ir::Rule::Breach& breach : bound.breaches) {
    for (const ir::ExprPtr& condition : breach.conditions) scope.check_date_order(*condition);
  }
  if (scope.failed()) return bound;

  bound.kind = kind_of(rule, bound, catalog);
  if (!bound.dependency) bound.dependency = find_dependency(bound);
  return bound;
}

}  // namespace limno::binder
