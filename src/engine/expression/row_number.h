#pragma once

#include "rules/expr.h"

namespace limno {

// What the row of `var` is called (Origins::number), where ir::row gives its place in the table at hand.
inline ir::ExprPtr row_number(ir::VarId var) {
  return ir::make({.op = ir::Op::row, .type = {Kind::integer}, .var = var, .column = 1});
}
inline bool is_row_number(const ir::Expr& expr) { return expr.op == ir::Op::row && expr.column == 1; }

}  // namespace limno
