#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "discover/denial/pair_rule.h"

namespace limno::discovery::denial {

// Of a rule on all the pairs within some groups.
struct Removal {
  double rows = 0, pairs = 0;
  double violations = 0;        // pairs, with mirror images counted once
  double removed = 0;           // rows, by a greedy cover of those pairs
  double removed_together = 0;  // pairs of removed rows that share a group
};

// A row's value in a predicate's column, and where its span ends.
struct Operand {
  double value = 0, end = 0;
};

// `operands` is by predicate, and then as `groups.members`. Work is the sum of the groups' squares over 64.
Removal rows_to_remove(std::span<const PairPredicate> predicates, std::span<const std::vector<Operand>> operands,
                       const Groups& groups);

}  // namespace limno::discovery::denial
