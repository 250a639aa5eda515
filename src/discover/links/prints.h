#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "table/table.h"

// Hashes of values, by which one index can hold the keys of all tables. A clash could only make a candidate, and the
// engine verifies each exactly.
namespace limno::discovery::links {

using Print = std::uint64_t;
constexpr Print no_print = 0;  // of a null

// A whole number has the print of its digits, since `=` compares it so with text.
Print print_of_integer(Int128 number);
Print print_of(const Column& column, RowId row);
Print print_of(const Table& table, std::span<const ColumnId> columns, RowId row);
Print combine(Print left, Print right);

// The first row for each print of these columns.
class RowsByPrint {
 public:
  RowsByPrint(const Table& table, std::span<const ColumnId> columns);

  RowId find(Print print) const { return slots_[slot_of(print)].row; }  // or no_row
  std::size_t distinct() const { return distinct_; }
  std::size_t filled() const { return filled_; }  // rows with no null

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.print != no_print) visit(slot.print);
    }
  }

 private:
  struct Slot {
    Print print = no_print;
    RowId row = no_row;
  };
  std::size_t slot_of(Print print) const;

  std::vector<Slot> slots_;
  std::size_t distinct_ = 0, filled_ = 0;
};

// Making a print and finding its slot.
constexpr std::uint64_t steps_per_print = 20;

}  // namespace limno::discovery::links
