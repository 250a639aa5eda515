#pragma once

#include "engine/join/runtime.h"

namespace limno::blame {

// The distinct values of a column, and what is usual among them. Nulls are one value, and misfits go by spelling.
class ColumnValues {
 public:
  ColumnValues(ColumnPtr column, Runtime& runtime);

  const Column& column() const { return *column_; }
  bool is_null(RowId row) const { return column_->state(row) == State::null; }
  RowId id(RowId row) const { return ids_[row]; }
  std::uint32_t rows_like(RowId row) const { return counts_[ids_[row]]; }
  // A row for each value.
  const Buffer<RowId>& first_rows() const { return first_rows_; }

  // The share of cells whose value occurs once, which is the chance that a correct cell holds a new one (Good-Turing).
  double novelty() const { return novelty_; }
  // Ordered pairs of cells, other than nulls, with one value.
  double equal_pairs() const { return equal_pairs_; }

  // How much likelier this value is in a wrong cell than in a correct one, from 1 to 10: it is new in a column whose
  // values repeat, or it lies far outside the others.
  double oddness(RowId row) const;

 private:
  double number(RowId row) const;
  void find_fences();

  ColumnPtr column_;
  Buffer<RowId> ids_, first_rows_;
  Buffer<std::uint32_t> counts_;
  double novelty_ = 1, equal_pairs_ = 0;
  double low_fence_ = 0, high_fence_ = 0, outlying_ = 1;
};

}  // namespace limno::blame
