#pragma once

#include "engine/expression/aggregate.h"

namespace limno::terms {

// For Op::term_aggregate.
std::unique_ptr<Aggregator> create_aggregator(const ir::Expr& aggregate, std::size_t groups, const Context& context);

}  // namespace limno::terms
