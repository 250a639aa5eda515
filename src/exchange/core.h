#pragma once

#include <cstdint>

#include "exchange/instance.h"

namespace limno::warehouse {

// The candidates that the search of one cyclic block may try.
constexpr std::uint64_t default_search_budget = 1'000'000;

// Drops the facts that the rest imply; those that stay keep their order. `instance` satisfies the targets' keys.
// Returns false if a budget ran out, so that what is left is equivalent but may not be minimal.
bool reduce_to_core(Instance& instance, const ir::Mapping& mapping, std::uint64_t budget, const Context& context);

}  // namespace limno::warehouse
