#pragma once

#include <cstdint>
#include <span>

#include "exchange/instance.h"

namespace limno::warehouse {

// Whether no other fact can have this one's key, now or under any homomorphism that moves no frozen unknown.
template <typename IsFrozen>
bool has_rigid_key(const Facts& facts, RowId row, std::span<const ColumnId> key, IsFrozen is_frozen) {
  for (const ColumnId column : key) {
    const Term term = facts.columns[column][row];
    if (term == null_term || (is_unknown(term) && !is_frozen(unknown_of(term)))) return false;
  }
  return !key.empty();
}

// Marks in `frozen` the unknowns of facts with rigid keys, in a few plain passes that may leave the end of a long
// chain undone. Returns the facts that still have other unknowns, in order.
Buffer<FactRef> freeze_keyed_facts(const Instance& instance, const ir::Mapping& mapping, std::span<std::uint8_t> frozen,
                                   const Context& context);

}  // namespace limno::warehouse
