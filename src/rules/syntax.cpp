#include "rules/syntax.h"

#include "rules/sparql/graph_view.h"

namespace limno::syntax {
namespace {

void add_relations(Names& names, const Expr& expr) {
  walk(expr, [&](const Expr& node) {
    for (const Atom& atom : node.query.atoms) names.push_back(atom.relation);
  });
}

void add_relations(Names& names, const Query& query) {
  for (const Atom& atom : query.atoms) names.push_back(atom.relation);
  for (const Expr& condition : query.conditions) add_relations(names, condition);
}

}  // namespace

void walk(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const Expr& arg : expr.args) walk(arg, visit);
  for (const Expr& condition : expr.query.conditions) walk(condition, visit);
}

Names relations_named(const Rule& rule) {
  Names names;
  for (const Name& name : {rule.shorthand.table, rule.shorthand.parent}) {
    if (!name.text.empty()) names.push_back(name);
  }
  if (rule.shorthand.filter) add_relations(names, *rule.shorthand.filter);
  add_relations(names, rule.premise);
  for (const Expr& condition : rule.consequence) add_relations(names, condition);
  return names;
}

Names relations_named(const Map& map) {
  Names names;
  add_relations(names, map.left);
  add_relations(names, map.right);
  return names;
}

Names relations_named(const View& view) {
  if (view.graph) return view.graph->sources;
  Names names;
  for (const Select& select : view.selects) {
    add_relations(names, select.from);
    for (const Select::Output& output : select.outputs) add_relations(names, output.value);
    for (const Expr& key : select.group_by) add_relations(names, key);
  }
  return names;
}

}  // namespace limno::syntax
