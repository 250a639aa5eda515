#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "exchange/instance.h"

namespace limno::warehouse {

// Stands in a pattern for any term, and for the value of an unknown that has none yet.
constexpr Term any_term = std::numeric_limits<Term>::min();

// `values` has a term for each unknown.
inline Term value_in(std::span<const Term> values, Term term) {
  return is_unknown(term) ? values[unknown_of(term)] : term;
}

// Those where the pattern has something other than any_term.
std::vector<ColumnId> bound_columns(std::span<const Term> pattern);

// The rows of one target, grouped by their terms in some columns. Nulls and unknowns are terms like any other.
// The facts must outlive it. Any number of threads may look rows up.
class TermIndex {
 public:
  // Rows that `left_out` marks are not indexed; it may be empty.
  TermIndex(const Facts& facts, std::vector<ColumnId> columns, const Context& context,
            std::span<const std::uint8_t> left_out = {});

  const std::vector<ColumnId>& columns() const { return columns_; }
  // The rows with this key, ascending. The key has a term for each of columns().
  std::span<const RowId> find(std::span<const Term> key) const;
  // The same for many keys that lie end to end, so that their cache misses overlap.
  void find_many(std::span<const Term> keys, std::span<std::span<const RowId>> found) const;
  // The same for a pattern, which has a term for each column of the target. If the row `hint` has that key, no
  // hashing is needed, and so a pass over the rows reads memory in order.
  std::span<const RowId> find_like(std::span<const Term> pattern, RowId hint = no_row) const;
  // Whether no two of the rows that it was built with share a key.
  bool is_unique() const { return groups_.size() == rows_.size(); }
  // The rows of each key in turn, in the order of their first rows.
  std::size_t groups() const { return groups_.size(); }
  std::span<const RowId> group(std::size_t number) const {
    return {rows_.data() + groups_[number].begin, groups_[number].size};
  }

  // Learns that `row` is now marked in `left_out`. It may still be found, but marked rows never outnumber the others.
  void retire(RowId row, std::span<const std::uint8_t> left_out);

 private:
  struct Slot {
    std::uint32_t hash, group;  // groups count from 1
  };
  struct Group {
    RowId sample, begin, size, retired;
  };
  template <typename TermAt>
  std::uint32_t hash_of(TermAt term_at) const;
  template <typename TermAt>
  std::size_t slot_of(std::uint32_t hash, TermAt term_at) const;
  template <typename TermAt>
  std::span<const RowId> rows_with(std::uint32_t hash, TermAt term_at) const;
  std::size_t after(std::size_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }
  std::size_t home_of(std::uint32_t hash) const { return (std::uint64_t{hash} * slots_.size()) >> 32U; }

  std::vector<ColumnId> columns_;
  std::vector<const Term*> cells_;
  Buffer<Slot> slots_;
  Buffer<Group> groups_;
  Buffer<RowId> rows_;
  Buffer<std::uint32_t> group_of_;  // for each row; no_row for those left out
};

// Finds the rows of an instance that may fit a pattern, and builds indexes as it needs them. For one thread.
class FactFinder {
 public:
  FactFinder(const Instance& instance, const Context& context);

  const Instance& instance() const { return instance_; }
  // Ascending. Every row that fits is among them, and some that are erased or do not fit may be.
  std::span<const RowId> candidates(ir::TargetId target, std::span<const Term> pattern, RowId hint = no_row);
  bool fits(FactRef fact, std::span<const Term> pattern) const;
  // The columns are ascending. It lasts as long as the finder, and may list erased rows.
  const TermIndex& index_on(ir::TargetId target, std::vector<ColumnId> columns);

  // It voids the spans that candidates() gave.
  void erase(FactRef fact);
  bool erased(FactRef fact) const { return targets_[fact.target].erased[fact.row] != 0; }

  // So many candidates are read faster than a closer index is built.
  static constexpr std::size_t few_rows = 8;

 private:
  struct Target {
    Buffer<std::uint8_t> erased;
    std::vector<std::unique_ptr<TermIndex>> indexes;  // those with more columns first
  };

  const Instance& instance_;
  const Context& context_;
  std::vector<Target> targets_;
};

}  // namespace limno::warehouse
