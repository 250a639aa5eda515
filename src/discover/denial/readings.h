#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "discover/miner.h"

namespace limno::discovery::denial {

using Place = std::uint32_t;  // of a row in Readings
using Places = std::vector<Place>;

// A sample in random order, so that any first part of it is a sample too.
struct Readings {
  std::size_t size = 0;
  std::vector<std::vector<Code>> codes;  // by column and place
  // Numbers, dates and times as they are, and hashes of texts. NaN where there is no value, so comparisons fail.
  std::vector<std::vector<double>> values;

  // The places that have a value in all these columns.
  Places complete(std::span<const ColumnId> columns) const;
  // How many of the places differ in these columns. Rows that repeat each other are one piece of evidence.
  std::size_t distinct(std::span<const Place> places, std::span<const ColumnId> columns) const;
};

Readings read_sample(const MinedTable& table, const Sample& sample, Random& random);

// Places that agree in some columns, in their former order. One that agrees with no other is left out.
struct Groups {
  Places members;
  std::vector<std::size_t> starts = {0};

  std::size_t size() const { return starts.size() - 1; }
  std::span<const Place> operator[](std::size_t group) const {
    return std::span(members).subspan(starts[group], starts[group + 1] - starts[group]);
  }
  void add(std::span<const Place> group) {
    members.insert(members.end(), group.begin(), group.end());
    starts.push_back(members.size());
  }
};

// Stable. The places have values in the column.
Places sorted_by(const Readings& readings, std::span<const Place> places, ColumnId column);
Groups group_by(const Readings& readings, Places places, std::span<const ColumnId> columns);

// What all the searches in one table share.
struct Search {
  const MinedTable& table;
  Mining& mining;
  Random random;
  Readings sample, held_out;

  double tolerated() const { return 1 - mining.min_confidence; }
  Kind kind(ColumnId column) const { return table.field(column).type.kind; }
  bool spend(std::uint64_t steps) {
    mining.context.check_cancelled();
    return mining.budget.spend(steps);
  }
};

}  // namespace limno::discovery::denial
