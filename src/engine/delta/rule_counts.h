#pragma once

#include "engine/delta/rule_versions.h"

namespace limno::upkeep {

// How the counts move of the rows of one relation that are in a violation that `versions` found. An amount may be 0.
CountChanges moved_counts(const Versions& versions, ir::RelationId relation, const Context& context);

// The new count of the row at this place in `moved`, given its old one.
inline Count count_after(const CountChanges& moved, std::size_t place, Count count) {
  return count + static_cast<Count>(moved.wide_amounts.empty() ? moved.amounts[place] : moved.wide_amounts[place]);
}

// How many more rows have a count once `moved` is added to `stored`.
std::int64_t gain_of_rows(const CountChanges& moved, const StoredCounts& stored, const Context& context);

CountChanges without_zeros(CountChanges changes);

// All the counts of a relation, from a full check.
CountChanges counts_of(const ir::Rule& rule, const Detection& detection, ir::RelationId relation, const Table& table);

}  // namespace limno::upkeep
