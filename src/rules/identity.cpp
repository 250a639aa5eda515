#include "rules/identity.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rules/binder/catalog.h"
#include "rules/binder/operators.h"

namespace limno {
namespace {

using ir::Op;
using syntax::Node;

bool is_same(const syntax::Expr& expr) { return expr.node == Node::call && expr.name.text == "same"; }

const syntax::Name* declared_entity(const syntax::File& file, const std::string& relation) {
  for (const syntax::Source& source : file.sources) {
    if (source.name.text == relation && source.entity) return &*source.entity;
  }
  return nullptr;
}

bool names_entity(const syntax::Expr& expr, const syntax::Rule& rule, const syntax::File& file) {
  return expr.node == Node::column && std::ranges::any_of(rule.premise.atoms, [&](const syntax::Atom& atom) {
           const syntax::Name* declared = declared_entity(file, atom.relation.text);
           return atom.variable.text == expr.name.text &&
                  fold_name(expr.member.text) == fold_name(declared != nullptr ? declared->text : "id");
         });
}

bool is_about_entities(const syntax::Rule& rule, const syntax::File& file) {
  bool found = false;
  for (const syntax::Expr& condition : rule.consequence) {
    syntax::walk(condition, [&](const syntax::Expr& expr) {
      const bool compares = expr.node == Node::operation && (expr.op == Op::equal || expr.op == Op::not_equal);
      found = found || is_same(expr) ||
              (compares && names_entity(expr.args[0], rule, file) && names_entity(expr.args[1], rule, file));
    });
  }
  return found;
}

void mark_same(std::vector<syntax::Expr>& exprs) {
  for (syntax::Expr& expr : exprs) {
    if (is_same(expr)) expr.op = Op::same_value;
    mark_same(expr.args);
    mark_same(expr.query.conditions);
  }
}

void refuse_same(const syntax::Expr& expr) {
  if (!is_same(expr)) return;
  throw Error({.code = "same-in-view",
               .where = expr.where,
               .message = "a view is computed before any rows are merged, so it cannot ask which are the same",
               .hint = "move this condition into the rule that reads the view"});
}

void vet_views(const syntax::File& file) {
  syntax::Names waiting;
  const auto add = [&](const syntax::Names& names) { waiting.insert(waiting.end(), names.begin(), names.end()); };
  for (const syntax::Rule& rule : file.rules) add(syntax::relations_named(rule));
  std::set<std::string> seen;
  while (!waiting.empty()) {
    const std::string name = std::move(waiting.back().text);
    waiting.pop_back();
    const auto view = std::ranges::find_if(file.views, [&](const syntax::View& v) { return v.name.text == name; });
    if (view == file.views.end() || !seen.insert(name).second) continue;
    add(syntax::relations_named(*view));
    for (const syntax::Select& select : view->selects) {
      for (const syntax::Expr& condition : select.from.conditions) syntax::walk(condition, refuse_same);
      for (const syntax::Expr& key : select.group_by) syntax::walk(key, refuse_same);
      for (const syntax::Select::Output& output : select.outputs) syntax::walk(output.value, refuse_same);
    }
  }
}

}  // namespace

void keep_entity_rules(syntax::File& file) {
  file.maps.clear();
  file.checks_maps = false;
  // A rule that could not be parsed may have been one that forbids a merge.
  std::erase_if(file.rules,
                [&](const syntax::Rule& rule) { return rule.mistakes.empty() && !is_about_entities(rule, file); });
  for (syntax::Rule& rule : file.rules) {
    mark_same(rule.premise.conditions);
    mark_same(rule.consequence);
  }
  vet_views(file);
}

bool asks_about_clusters(const ir::Expr& expr) { return expr.op == Op::same_value && expr.args[0]->op == Op::row; }

std::optional<EntityColumn> entity_column(const syntax::File& file, const ir::Relation& relation) {
  if (const syntax::Name* declared = declared_entity(file, relation.name)) {
    return EntityColumn{.column = binder::resolve_column(relation, *declared), .declared = declared->where};
  }
  const std::vector<ColumnId> ids = find_columns(relation.schema, "id");
  return ids.size() == 1 ? std::optional(EntityColumn{.column = ids.front()}) : std::nullopt;
}

ir::ExprPtr equal_entities(const ir::Relation& left, const EntityColumn& left_entity, const ir::Relation& right,
                           const EntityColumn& right_entity) {
  const auto cell = [](ir::VarId var, const ir::Relation& relation, const EntityColumn& entity) {
    const Field& field = relation.schema[entity.column];
    return binder::Operand{.expr = ir::column(var, entity.column, field.type),
                           .where = entity.declared.value_or(SourceRange()),
                           .field = &field,
                           .untyped = field.untyped};
  };
  const binder::Operand other = cell(1, right, right_entity);
  return binder::compare(Op::equal, cell(0, left, left_entity), other, other.where).expr;
}

}  // namespace limno
