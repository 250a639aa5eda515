#include "rules/binder/targets.h"

#include <fmt/format.h>

#include "rules/binder/column_type.h"
#include "rules/binder/expression.h"
#include "rules/vocabulary.h"

namespace limno::binder {
namespace {

Operand real_cell(const Scope& scope, const Variable& row, const syntax::Name& column) {
  try {
    return scope.cell(row, column);
  } catch (const Error& error) {
    Diagnostic mistake = error.diagnostic();
    if (mistake.code != "unknown-column") throw;
    mistake.message = fmt::format("the data of the target '{}' has no column '{}'", row.name, column.text);
    throw Error(std::move(mistake));
  }
}

}  // namespace

Targets::Targets(const syntax::File& file, const Catalog& real, Catalog& chased, std::vector<Diagnostic>& mistakes)
    : real_(real), chased_(chased), mistakes_(mistakes) {
  for (const syntax::Source& source : file.sources) {
    if (source.target && !add(source)) all_usable_ = false;
  }
}

std::optional<ir::TargetId> Targets::find(const std::string& name) const {
  const auto found = std::ranges::find(targets_, name, &ir::Target::name);
  if (found == targets_.end()) return std::nullopt;
  return static_cast<ir::TargetId>(found - targets_.begin());
}

// Returns false if its statement or its data failed, which has been reported.
bool Targets::add(const syntax::Source& source) {
  const std::string& name = source.name.text;
  const bool has_data = real_.find(name) != nullptr;
  if (!source.mistakes.empty() || (!has_data && real_.was_read(name))) return false;
  syntax::Names names = source.target->columns;
  if (names.empty() && !has_data) return true;  // a map that names it says so

  Scope scope(real_, mistakes_);
  const Variable row = scope.create(source.name, name);
  if (names.empty()) {
    for (const Field& field : scope.relation_of(row).schema) names.push_back({field.name, source.name.where});
  }
  first_.push_back(static_cast<Position>(columns_.size()));
  Schema schema;
  for (const syntax::Name& listed : names) {
    Column& column = columns_.emplace_back(Column{.target = static_cast<ir::TargetId>(targets_.size()),
                                                  .id = static_cast<ColumnId>(schema.size()),
                                                  .name = name + "." + quote_column(listed.text)});
    if (has_data) scope.attempt([&] { column.real = real_cell(scope, row, listed); });
    schema.push_back({.name = listed.text, .typing = Typing::inferred, .untyped = true});
  }
  targets_.push_back({.name = name,
                      .where = source.name.where,
                      .relation = chased_.put(name, std::move(schema)),
                      .columns = std::vector<ir::TargetColumn>(names.size()),
                      .has_data = has_data});
  add_options(source, scope);
  return true;
}

void Targets::add_options(const syntax::Source& source, Scope& scope) {
  ir::Target& target = targets_.back();
  const ir::Relation& relation = chased_.relation(target.relation);
  const auto column_named = [&](const syntax::Name& name) -> Column& {
    return columns_[first_.back() + resolve_column(relation, name)];
  };
  for (const DeclaredType& declared : source.spec.options.types) {
    // The data may have columns that are not in the list.
    if (target.has_data && find_columns(relation.schema, declared.column).empty()) continue;
    scope.attempt([&] { column_named({declared.column, declared.where}).declared = declared; });
  }
  const auto in_key = [&](ColumnId column) { return std::ranges::count(target.key, column) > 0; };
  for (const syntax::Name& name : source.key) {
    scope.attempt([&] {
      const ColumnId column = column_named(name).id;
      if (in_key(column)) refuse_option(name.where, fmt::format("'{}' is in the key twice", name.text), "keep one");
      target.key.push_back(column);
    });
  }
  if (source.target->id) {
    scope.attempt([&] { target.id = column_named(*source.target->id).id; });
  } else if (const std::vector<ColumnId> ids = find_columns(relation.schema, "id"); ids.size() == 1) {
    target.id = ids.front();
  }
  for (const syntax::ColumnTolerance& tolerance : source.target->tolerances) {
    scope.attempt([&] {
      const syntax::Name& name = tolerance.column;
      Column& column = column_named(name);
      if (in_key(column.id) || target.id == column.id) {
        refuse_option(name.where,
                      fmt::format("{} is {}, so it cannot have a tolerance", column.name,
                                  in_key(column.id) ? "in the key" : "the id"),
                      "rows are paired by exact values; round the value in the map that sets it");
      }
      if (column.tolerance != nullptr) {
        refuse_option(name.where, fmt::format("{} has two tolerances", column.name), "keep one");
      }
      column.tolerance = &tolerance;
    });
  }
  if (source.target->scope) scope.attempt([&] { target.scope = bind_scope(source); });
}

ir::Exprs Targets::bind_scope(const syntax::Source& source) const {
  const syntax::Expr& condition = *source.target->scope;
  syntax::walk(condition, [](const syntax::Expr& expr) {
    if (expr.node != syntax::Node::subquery) return;
    refuse_option(expr.where, "a scope reads only the row's own columns",
                  R"(write a condition such as order_date >= date "2024-01-01")");
  });
  if (!targets_.back().has_data) return {};  // it may name columns that only the data has
  Scope scope(real_, mistakes_);
  const Variable row = scope.declare({.relation = source.name, .variable = source.name});
  ir::Exprs conditions;
  ExpressionBinder(scope, {.filtered = row}).add_condition(condition, conditions);
  for (const ir::ExprPtr& bound : conditions) scope.check_date_order(*bound);
  return conditions;
}

ir::Tolerance Targets::bind_tolerance(const Column& column, const Field& field) const {
  const auto& [name, written, percent] = *column.tolerance;
  Scope scope(chased_, mistakes_);
  const Operand amount = ExpressionBinder(scope, {}).value(written);
  if (!amount.expr) return {};
  const Kind kind = field.type.kind;
  const bool is_duration = amount.kind() == Kind::duration;
  if (field.untyped || (is_number(kind) ? !is_duration : is_duration && kind != Kind::text && kind != Kind::boolean)) {
    return {.amount = amount.expr->value, .percent = percent};
  }
  const std::string column_name = quote_column(field.name);
  const std::string holds = fmt::format("{} has the type {}", column.name, kind_name(kind));
  if (kind == Kind::text || kind == Kind::boolean) {
    refuse_option(name.where, holds + ", and only numbers, dates and times have a tolerance",
                  fmt::format("if it holds those, declare it: with types = ({}: {})", column_name,
                              is_duration ? "timestamp" : "decimal"));
  }
  if (is_duration) {
    refuse_option(written.where, holds + ", so its tolerance is a number or a percentage",
                  fmt::format("write it as in {0} = 0.01 or {0} = 1%", column_name));
  }
  refuse_option(written.where, holds + ", so its tolerance is a duration",
                fmt::format("write it as in {} = 1 {}", column_name, kind == Kind::date ? "day" : "second"));
}

void Targets::finish(Position position, bool open, bool compared) {
  const Column& column = columns_[position];
  ir::Target& target = targets_[column.target];
  const Field& field = chased_.relation(target.relation).schema[column.id];
  ir::TargetColumn& result = target.columns[column.id];
  result.open = open;
  Scope scope(real_, mistakes_);
  if (column.tolerance != nullptr) scope.attempt([&] { result.tolerance = bind_tolerance(column, field); });
  if (!column.real.expr) return;
  scope.create({.text = target.name}, target.name);
  scope.attempt([&] {
    result.real = fit(column.real, field.type).expr;
    if (compared) scope.check_date_order_of_value(result.real);
  });
}

}  // namespace limno::binder
