#pragma once

#include "engine/delta/rule_versions.h"

namespace limno::upkeep {

// The rows of one relation that are in a violation that Versions found, and how their counts move.
struct MovedCounts {
  CountChanges changes;  // an amount may be 0
  // A row's place in the old table of the vicinity. An inserted row has the size of that table plus its new place.
  Buffer<RowId> places;

  std::size_t size() const { return places.size(); }
  // The new count, given the old one.
  Count apply(std::size_t row, Count count) const {
    return count + static_cast<Count>(changes.wide_amounts.empty() ? changes.amounts[row] : changes.wide_amounts[row]);
  }
};

MovedCounts moved_counts(const Versions& versions, ir::RelationId relation);
CountChanges without_zeros(CountChanges changes);

// All the counts of a relation, from a full check.
CountChanges counts_of(const ir::Rule& rule, const Detection& detection, ir::RelationId relation, const Table& table);

}  // namespace limno::upkeep
