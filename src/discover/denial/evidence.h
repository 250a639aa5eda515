#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "discover/denial/pair_rule.h"

namespace limno::discovery::denial {

// Pairs of rows drawn within the groups that agree in some columns, with a bit for each pair and predicate.
class Evidence {
 public:
  static constexpr std::size_t words = 64, pairs = 64 * words;
  using Bits = std::array<std::uint64_t, words>;

  Evidence(const Readings& readings, std::span<const ColumnId> equal, Random& random);

  std::size_t rows() const { return groups_.members.size(); }

  // Whether pairs that pass the others, of which there are one or two, nearly all fail the last. This is the inner
  // loop of the search.
  bool nearly_excludes(std::span<const PairPredicate> predicates, double ratio) const;

  // The pairs that pass all the predicates, of those that have values in all the columns.
  double count(std::span<const PairPredicate> predicates, std::span<const ColumnId> columns) const;
  double share_agreeing(std::span<const ColumnId> columns) const;

  // Violating pairs, with no row in common, of neighbours in a group when rows are in this order. At least so many rows
  // must go. Columns that are only correlated agree on distant rows, but not on these.
  std::size_t violations_nearby(std::span<const PairPredicate> orders, std::span<const Place> sorted) const;

 private:
  struct ColumnBits {
    Bits greater{}, less{}, differs{}, equal{};
  };

  const Bits& passing(const PairPredicate& predicate) const;
  const Bits& contrary(const PairPredicate& predicate) const;

  const Readings& readings_;
  Groups groups_;
  std::vector<std::int32_t> group_of_;  // by place, or -1
  std::vector<ColumnBits> columns_;
};

}  // namespace limno::discovery::denial
