#include "rules/binder/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/vocabulary.h"

namespace limno::binder {

using ir::Op;

Variable Scope::create(const syntax::Name& relation, std::string name) {
  if (++counted_ == syntax::max_variables + 1) {
    record({.code = "limit",
            .where = relation.where,
            .message = fmt::format("this has more than {} variables", syntax::max_variables),
            .hint = "move some of them into a view"});
  }
  const auto id = static_cast<ir::VarId>(all_.size());
  return all_.emplace_back(Variable{std::move(name), id, catalog_.find(relation.text)});
}

Variable Scope::declare(const syntax::Atom& atom) {
  if (counted_ <= syntax::max_variables && find(atom.variable.text)) {
    record({.code = "duplicate-name",
            .where = atom.variable.where,
            .message = fmt::format("the variable '{}' is already in use", atom.variable.text),
            .hint = "give each table its own variable, and join them with ="});
  }
  return visible_.emplace_back(create(atom.relation, atom.variable.text));
}

std::optional<Variable> Scope::find(const std::string& name) const {
  const auto found = std::ranges::find(visible_.rbegin(), visible_.rend(), name, &Variable::name);
  return found != visible_.rend() ? std::optional(*found) : std::nullopt;
}

Variable Scope::resolve(const syntax::Name& name) const {
  if (auto variable = find(name.text)) return std::move(*variable);
  std::vector<std::string> names;
  std::string hint;
  for (const Variable& variable : visible_) {
    names.push_back(variable.name);
    if (variable.table == nullptr || !hint.empty()) continue;
    const ir::Relation& relation = relation_of(variable);
    if (relation.name == name.text) {
      hint = fmt::format("the rows of {} are called '{}' here", relation.name, variable.name);
    } else if (!find_columns(relation.schema, name.text).empty()) {
      hint = fmt::format("write {}.{}", variable.name, name.text);
    }
  }
  if (hint.empty() && name.text.size() > 1) hint = suggest_nearest(name.text, names);
  if (hint.empty() && names.empty()) hint = fmt::format("introduce it with a table, as in orders({})", name.text);
  if (hint.empty()) hint = fmt::format("use {}; if this is text, put it in quotes", listed(names, "or"));
  throw Error({.code = "unknown-variable",
               .where = name.where,
               .message = fmt::format("there is no variable '{}'", name.text),
               .hint = std::move(hint)});
}

const ir::Relation& Scope::relation_of(const Variable& variable) const {
  return catalog_.relation(variable.atom().relation);
}

Operand Scope::cell(const Variable& variable, const syntax::Name& column) const {
  if (variable.table == nullptr) return {};
  return cell(variable, resolve_column(relation_of(variable), column), column.where);
}

Operand Scope::cell(const Variable& variable, ColumnId column, const SourceRange& where) const {
  const Field& field = relation_of(variable).schema[column];
  return {
      .expr = ir::make({.op = Op::column, .type = field.type, .var = variable.id, .column = column, .where = where}),
      .where = where,
      .field = &field,
      .untyped = field.untyped};
}

void Scope::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    record(error.diagnostic());
  }
}

void Scope::record(Diagnostic mistake) {
  constexpr std::size_t most_mistakes = 100;
  // Shorthands and `between` bind the same text more than once.
  const auto repeats = [&](const Diagnostic& earlier) {
    return earlier.code == mistake.code && earlier.where.begin == mistake.where.begin;
  };
  if (mistakes_.size() < most_mistakes && std::ranges::none_of(mistakes_, repeats)) {
    mistakes_.push_back(std::move(mistake));
  }
}

bool Scope::admit_term(const SourceRange& where) {
  if (++terms_ == syntax::max_terms + 1) {
    record({.code = "limit",
            .where = where,
            .message = fmt::format("this has more than {} values and operators", with_commas(syntax::max_terms)),
            .hint = "put a long list of values in a table, and use 'references'"});
  }
  return terms_ <= syntax::max_terms && counted_ <= syntax::max_variables;
}

const Field* Scope::unsettled_field(const ir::Expr& expr) const {
  if (!ir::reads_cell(expr.op) || expr.type.kind == Kind::text) return nullptr;
  const Field& field = relation_of(all_[expr.var]).schema[expr.column];
  return field.ambiguous_dates ? &field : nullptr;
}

void Scope::check_date_order(const ir::Expr& expr) {
  // Swapping day and month everywhere in a column keeps its nulls, its years and which of its cells are equal.
  const auto is_indifferent = [&](const ir::Expr& parent) {
    if (ir::is_comparison(parent.op) && !ir::is_order(parent.op)) {
      return unsettled_field(*parent.args[0]) == unsettled_field(*parent.args[1]);
    }
    return parent.op == Op::is_null || parent.op == Op::is_type || parent.op == Op::year || parent.op == Op::count ||
           parent.op == Op::count_distinct;
  };
  ir::walk(expr, [&](const ir::Expr& parent) {
    for (const ir::ExprPtr& arg : parent.args) {
      const Field* field = unsettled_field(*arg);
      if (field == nullptr || is_indifferent(parent)) continue;
      Diagnostic mistake{.code = "ambiguous-dates",
                         .where = arg->where,
                         .message = fmt::format("no value of {}.{} settles whether the day or the month comes first",
                                                relation_of(all_[arg->var]).name, quote_column(field->name)),
                         .hint = R"(say so in its source: with dates = "dmy", or with dates = "mdy")"};
      if (std::ranges::find(mistakes_, mistake.message, &Diagnostic::message) == mistakes_.end()) {
        record(std::move(mistake));
      }
    }
  });
}

void Scope::check_date_order_of_value(const ir::ExprPtr& value) {
  check_date_order({.op = Op::cast, .type = value->type, .args = {value}});
}

}  // namespace limno::binder
