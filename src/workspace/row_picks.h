#pragma once

#include <span>
#include <vector>

#include "engine/delta/stack_rows.h"
#include "engine/delta/stored.h"

// Putting together and comparing rows of one source that lie in several tables, all of one schema.
namespace limno {

struct RowPick {
  RowId number = 0;  // that the row is to have
  std::uint32_t table = 0;
  RowId row = 0;
};

// The rows in order of number, with their origins. Null if there are none.
TablePtr pick_rows(std::span<const TablePtr> tables, Buffer<RowPick> picks, const Context& context);

// Each row of `table`, which may be null, under its own number.
void pick_all(const TablePtr& table, std::uint32_t index, Buffer<RowPick>& picks);

// `rows` as they are after the change. Never null.
TablePtr with_change(const TablePtr& rows, const Change& change, const Context& context);

// The place of the row with this number in a table whose numbers rise, or no_row.
RowId place_of_number(const Table& table, RowId number);

// A table like this one, with no rows.
TablePtr without_rows(const Table& like);

// For each row of the parts in turn, a class that it shares with just the rows that have the same values in `columns`.
struct RowClasses {
  Buffer<RowId> of_item;
  std::size_t count = 0;
};
RowClasses classify_rows(std::span<const TablePart> parts, const Schema& schema, std::span<const ColumnId> columns,
                         const Context& context);

// For each class, a queue of items.
class ClassQueues {
 public:
  ClassQueues(std::size_t classes, std::size_t items)
      : first_(Buffer<RowId>::filled(classes, no_row)), last_(classes), next_(items) {}

  void push(RowId group, RowId item) {
    next_[item] = no_row;
    (first_[group] == no_row ? first_[group] : next_[last_[group]]) = item;
    last_[group] = item;
  }
  // These two give no_row for an empty queue.
  RowId front(RowId group) const { return first_[group]; }
  RowId pop(RowId group) {
    const RowId item = first_[group];
    if (item != no_row) first_[group] = next_[item];
    return item;
  }
  RowId after(RowId item) const { return next_[item]; }

 private:
  Buffer<RowId> first_, last_, next_;
};

// The next number for a new row of `source`. Throws Error if there are no more.
RowId take_number(RowId& next, const std::string& source);

// The least number above those of `rows`, which rise.
RowId number_after(const Table& rows);

// "orders.csv:17", for messages.
std::string place_of_row(const Table& table, RowId row);

}  // namespace limno
