#pragma once

#include <vector>

#include "discover/denial/readings.h"

namespace limno::discovery::denial {

// How row a stands to row b. Orders are strict, since what a rule says of ties is a dependency or a key.
struct PairPredicate {
  enum class Test : std::uint8_t { greater, less, differs, overlaps };

  Test test = Test::greater;
  ColumnId column = 0;
  ColumnId end = 0;  // for `overlaps`, of the span that starts at `column`; that makes two predicates of a rule

  bool operator==(const PairPredicate&) const = default;
  bool is_order() const { return test == Test::greater || test == Test::less; }
};

// No two rows agree in `equal` and pass all of `forbidden`.
struct PairRule {
  std::vector<ColumnId> equal;
  std::vector<PairPredicate> forbidden;
  double surprise = 0;

  std::vector<ColumnId> columns() const;
};

// As an implication, whose consequence denies the last predicate.
Candidate describe(const MinedTable& table, const PairRule& rule);

}  // namespace limno::discovery::denial
