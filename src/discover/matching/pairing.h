#pragma once

#include "discover/miner.h"

namespace limno::discovery::matching {

// A bit for each of Pairing::columns.
using ColumnBits = std::uint32_t;
constexpr ColumnBits bit(std::size_t column) { return ColumnBits{1} << column; }

// A column of the left table and its like in the right one.
struct LikeColumns {
  ColumnId left = 0, right = 0;
  double collision = 0;  // the chance that two cells are equal
  double length = 0;     // of an average text; 0 for other types
};

struct RowPair {
  RowId left = 0, right = 0;
  ColumnBits compared = 0, equal = 0;  // those with two values, and those with one value twice
  ColumnBits close = 0;                // equal but for a slip; set by Pairing::mark_close
};

// Every pair that some condition gives the first few probes. Within one table a pair has its earlier row on the left.
struct Pool {
  std::size_t probes = 0;
  std::vector<RowPair> pairs;
};

// Two tables, or one twice, whose rows may stand for the same things.
class Pairing {
 public:
  Pairing(const MinedTable& left_table, const MinedTable& right_table, std::uint64_t seed);

  bool is_self() const { return &left == &right; }
  const Column& left_column(std::size_t column) const { return *left.table->columns[columns[column].left]; }
  const Column& right_column(std::size_t column) const { return *right.table->columns[columns[column].right]; }

  // How many probes give a pool of a fair size, if a pair joins it with this chance. It is 0 if too few would.
  std::size_t probes_for(double chance) const;
  RowPair compare(RowId left_row, RowId right_row) const;
  void mark_close(std::span<RowPair> pairs, ColumnBits wanted) const;
  // The pairs that are equal in a column. Partners come from the whole table, so that a large one shows its duplicates.
  Pool equal_pairs(std::size_t column) const;
  Pool random_pairs() const;

  const MinedTable &left, &right;
  std::vector<LikeColumns> columns;  // those that tell rows apart, without row numbers
  std::vector<RowId> probes;         // rows of the left table, in random order

 private:
  std::uint64_t seed_;
};

constexpr std::size_t most_pairs = 60'000;  // in a pool; past that the condition is too loose to be of use

// Equal for equal values of one type.
std::uint64_t key_of(const Column& column, RowId row);

}  // namespace limno::discovery::matching
