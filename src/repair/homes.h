#pragma once

#include <unordered_map>

#include "repair/polls.h"

namespace limno::blame {

// Finds the groups where a row would be at home: those whose winners it matches on every dependent of a key.
class Homes {
 public:
  Homes(const Scene& scene, const Election& election, const Electorate& electorate);

  struct Home {
    RowId row = 0;  // one of the group's
    std::uint32_t size = 0;
    ColumnId column = 0;  // the one column of the key that would have to change
    bool looks_alike = false;
  };
  // Other than the row's own group. Past `most_homes` the dependents say little about the key, and the list stops.
  std::vector<Home> of(RowId row) const;
  static constexpr std::size_t most_homes = 5;

  // Among the groups of several rows, the share that no other such group is like.
  double distinctness() const { return distinctness_; }

  // Whether, outside the key and its dependents, the row shares far more that is unusual with `home` than with `other`.
  bool is_more_like(RowId row, RowId home, RowId other) const;

 private:
  template <typename RowOf>
  std::optional<std::uint64_t> signature(RowOf row_of) const;

  const Table& table_;
  const Electorate& electorate_;
  std::vector<const Poll*> polls_;
  std::unordered_map<std::uint64_t, std::vector<RowId>> groups_;
  double distinctness_ = 0;
};

}  // namespace limno::blame
