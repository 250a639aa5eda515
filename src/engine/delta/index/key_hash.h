#pragma once

#include <span>
#include <string_view>

#include "base/context.h"
#include "engine/delta/index/layout.h"
#include "rules/expr.h"
#include "table/column.h"

namespace limno::probing {

std::uint64_t stable_hash(std::string_view bytes);

// The order in which keys are hashed, which does not depend on the one that they are given in.
std::vector<std::size_t> key_order(const ir::Exprs& keys);

// Equal for rows whose `keys` are equal, whatever their scales and dictionaries. With no keys, all are 0.
Buffer<KeyHash> hash_keys(const ir::Exprs& exprs, std::span<const ColumnPtr> keys, std::size_t rows,
                          const Context& context);

}  // namespace limno::probing
