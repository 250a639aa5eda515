#pragma once

#include <functional>

#include "engine/expression/node.h"

namespace limno::terms {

// For Op::term. `compile` builds its arguments, and `work` is about how many items are to come.
expression::NodePtr term_node(const ir::Expr& expr, std::size_t work,
                              const std::function<expression::NodePtr(const ir::ExprPtr&)>& compile);

}  // namespace limno::terms
