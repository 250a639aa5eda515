#include "cluster/plan/expr_wire.h"

#include <stdexcept>

namespace limno::ir {

void wire_fields(cluster::WireWriter& wire, const ExprPtr& expr) {
  if (expr->match) throw std::logic_error("a similarity cannot be sent to a task");
  wire(expr->op, expr->type, expr->args, expr->var, expr->column, expr->tested, expr->function, expr->query != nullptr);
  if (expr->op == Op::literal) wire(expr->value);
  if (expr->query) wire(*expr->query);
}

void wire_fields(cluster::WireReader& wire, ExprPtr& expr) {
  Expr read;
  bool has_query = false;
  wire(read.op, read.type, read.args, read.var, read.column, read.tested, read.function, has_query);
  if (read.op == Op::literal) wire(read.value);
  if (has_query) read.query = std::make_shared<const Query>(wire.get<Query>());
  expr = make(std::move(read));
}

}  // namespace limno::ir
