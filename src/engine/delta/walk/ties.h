#pragma once

#include <span>
#include <vector>

#include "rules/program.h"

namespace limno::probing {

// A comparison of two sides that each read one variable, and not the same one.
struct Tie {
  ir::Op op = ir::Op::equal;
  ir::VarId left_var = 0, right_var = 0;
  ir::ExprPtr left, right;  // over variable 0
  bool loose = false;       // its terms were moved, so a side may overflow where the condition holds

  Tie mirrored() const { return {ir::mirrored(op), right_var, left_var, right, left, loose}; }
};

struct RowFilter {
  ir::VarId var = 0;
  ir::ExprPtr condition;  // over variable 0
};

// What a walk can use of a conjunction. It follows from that conjunction, and need not imply it.
struct Facts {
  std::vector<Tie> ties;
  std::vector<RowFilter> filters;
};

// Every assignment to `atoms` that makes the conditions true meets all the facts of one of these cases.
std::vector<Facts> cases_of(const ir::Exprs& conditions, std::span<const ir::Atom> atoms, const ir::Program& program);

}  // namespace limno::probing
