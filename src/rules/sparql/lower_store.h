#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rules/derivation.h"
#include "rules/sparql/lower_block.h"

namespace limno::sparql {

// Solutions as a relation. A relation cannot read the atoms around it, so it is computed for all the values that they
// may give it at once, and each row says which values it is for. See "Unnesting Arbitrary Queries" (Neumann and
// Kemper, 2015).
struct Stored {
  struct Variable {
    std::string name;
    bool certain = true;
  };
  ir::RelationId relation = 0;
  std::vector<Variable> variables;  // its first columns
  ir::Exprs parameters;             // the cells of Scope::outer that its other columns stand for
};

// Adds relations to a program. All their columns are terms.
class Store {
 public:
  explicit Store(ir::Program& program) : program_(program) {}

  // Adds an atom to `query`, and returns its variable.
  ir::VarId add_atom(ir::Query& query, ir::RelationId relation);
  ir::RelationId add(std::vector<ir::Select> selects);
  ir::RelationId add(ir::Derivation derivation, std::size_t columns);

  Stored store(const Solutions& solutions, const std::vector<std::string>& variables, const Scope& scope);
  // A row for each group. `outputs` are keys and aggregates.
  Stored store_groups(const Block& block, const ir::Exprs& keys, const Bindings& outputs, const Scope& scope);
  Stored distinct(Stored stored);
  // The same rows, with no lineage.
  ir::RelationId untraced(ir::RelationId relation);
  // Holds at least the values that `terms` have in the answers of `query`, once each and with no lineage.
  ir::RelationId values_of(const ir::Exprs& terms, const ir::Query& query);

  Block read(const Stored& stored);
  // The same solutions, from one atom.
  Block stored(const Solutions& solutions, const Scope& scope);
  // The same solutions in one block, which is stored only if they are several.
  Block single(Solutions solutions, const Scope& scope);
  Solutions join(Block left, Solutions right, const Scope& scope);

  // A name that no query can use.
  std::string hidden_variable();

 private:
  ir::Exprs add_parameters(std::vector<ir::Select>& selects, const Scope& scope);

  ir::Program& program_;
  ir::VarId atoms_ = 0;
  std::size_t hidden_ = 0;
};

void for_each_expr(ir::Select& select, const std::function<void(ir::ExprPtr&)>& visit);
ir::ExprPtr cell(ir::VarId atom, std::size_t column);
// The numbers from `begin` up to `end`.
std::vector<ColumnId> column_range(std::size_t begin, std::size_t end);

// Drops the columns that nothing reads from the relations from `first` on, except the last.
void drop_unread_columns(ir::Program& program, ir::RelationId first);

}  // namespace limno::sparql
