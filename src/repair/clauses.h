#pragma once

#include <optional>
#include <vector>

#include "repair/suspects.h"

namespace limno::blame {

// A cell that a clause reads, and its share of the blame before any data is seen.
struct Role {
  std::size_t atom = 0;
  ColumnId column = whole_row;
  double weight = 1;
};

// One way to break a rule: by one condition of its consequence, or else by one of its breaches.
struct Clause {
  std::uint32_t rule = 0;
  ir::Exprs conditions;  // the premise and the failure
  ir::ExprPtr demand;    // the condition that fails, if there is one
  std::vector<Role> roles;

  // The side of an equality that is demanded of this cell, where that side does not read the cell.
  ir::ExprPtr value_demanded_of(ir::VarId var, ColumnId column) const;
};

std::vector<Clause> clauses_of(const ir::Program& program, std::uint32_t rule);

// The premise, and that one of these conditions of the consequence fails.
ir::Exprs failing(const ir::Rule& rule, ir::Exprs demands);

// The cell that `expr` is, casts aside.
const ir::Expr* plain_cell(const ir::Expr& expr);

std::size_t atom_of(const ir::Rule& rule, ir::VarId var);

}  // namespace limno::blame
