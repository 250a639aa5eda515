#pragma once

#include <cstdint>

#include "base/context.h"
#include "table/column.h"

namespace limno {

// For each row of a column of terms, its rank in the order of ORDER BY: 0 for unbound, then blank nodes, IRIs and
// literals. Terms of one value, such as 1 and 1.0, share a rank. Only the terms that some row has are looked at.
Buffer<std::uint32_t> rank_terms(const Column& terms, const Context& context);

}  // namespace limno
