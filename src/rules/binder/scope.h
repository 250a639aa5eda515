#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rules/binder/catalog.h"
#include "rules/binder/operand.h"

namespace limno::binder {

struct Variable {
  std::string name;
  ir::VarId id = 0;
  const Catalog::Entry* table = nullptr;  // null where it cannot be used, which is already reported

  ir::Atom atom() const { return {id, table != nullptr ? table->relation.value_or(0) : 0, name}; }
};

// The variables of one rule or view, and its mistakes. Binding goes on after a mistake, so that all are found.
class Scope {
 public:
  Scope(const Catalog& catalog, std::vector<Diagnostic>& mistakes) : catalog_(catalog), mistakes_(mistakes) {}

  // A variable that no expression can name, and one that they can until `leave`.
  Variable create(const syntax::Name& relation, std::string name);
  Variable declare(const syntax::Atom& atom);
  void reveal(Variable variable) { visible_.push_back(std::move(variable)); }
  void leave(std::size_t still_visible) { visible_.resize(still_visible); }
  void start_select() { counted_ = 0; }

  std::optional<Variable> find(const std::string& name) const;
  Variable resolve(const syntax::Name& name) const;  // throws Error
  const std::vector<Variable>& visible() const { return visible_; }

  Operand cell(const Variable& variable, const syntax::Name& column) const;  // throws Error
  Operand cell(const Variable& variable, ColumnId column, const SourceRange& where) const;
  const ir::Relation& relation_of(const Variable& variable) const;

  // Runs `step`, and records what it throws.
  void attempt(const std::function<void()>& step);
  void record(Diagnostic mistake);
  bool failed() const { return !mistakes_.empty(); }

  // Counts a value or operator, and says whether the statement is still within its limits.
  bool admit_term(const SourceRange& where);

  // Records where the result of `expr` depends on a date order that no value has settled.
  void check_date_order(const ir::Expr& expr);
  // The same for a value that is kept, and not tested.
  void check_date_order_of_value(const ir::ExprPtr& value);

  const Catalog& catalog() const { return catalog_; }

 private:
  const Field* unsettled_field(const ir::Expr& expr) const;

  const Catalog& catalog_;
  std::vector<Diagnostic>& mistakes_;
  std::vector<Variable> all_;  // by id
  std::vector<Variable> visible_;
  std::size_t counted_ = 0, terms_ = 0;
};

}  // namespace limno::binder
