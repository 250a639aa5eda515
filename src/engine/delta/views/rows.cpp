#include "engine/delta/views/rows.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/delta/stack_rows.h"
#include "engine/delta/views/layout.h"
#include "engine/join/grouping.h"
#include "engine/plan/inputs.h"
#include "table/concatenate.h"

namespace limno::views {
namespace {

bool is_plainly_spelt(const Column& column, RowId row) {
  return column.places.empty() && !column.style && (column.spelling_codes.empty() || column.spelling_codes[row] < 0);
}

bool has_same_cells(const Table& a, RowId a_row, const Table& b, RowId b_row, std::span<const ColumnId> columns) {
  return std::ranges::all_of(columns,
                             [&](ColumnId id) { return is_same_cell(*a.columns[id], a_row, *b.columns[id], b_row); });
}

TablePtr unless_empty(const Table& rows, std::span<const RowId> places) {
  return places.empty() ? nullptr : share(rows_at(rows, places));
}

}  // namespace

Table rows_at(const Table& rows, std::span<const RowId> places) {
  Table taken{.name = rows.name, .rows = places.size(), .schema = rows.schema, .graph = rows.graph};
  for (const ColumnPtr& column : rows.columns) taken.columns.push_back(column ? share(column->take(places)) : nullptr);
  Buffer<RowId> numbers(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) numbers[i] = rows.origins.number(places[i]);
  taken.origins.set_numbers(share(std::move(numbers)));
  return taken;
}

Table stacked(std::span<const Table* const> tables, std::span<const ColumnId> columns, const Context& context) {
  std::vector<TablePart> parts;
  for (const Table* table : tables) parts.push_back({TablePtr(TablePtr(), table)});
  return stack_rows(parts, tables.front()->schema, columns, context);
}

bool is_same_cell(const Column& a, RowId a_row, const Column& b, RowId b_row) {
  if (a.state(a_row) != b.state(b_row)) return false;
  if (a.state(a_row) == State::value) {
    const auto text = [](const Column& column, RowId row) {
      return (*column.dictionary)[static_cast<std::size_t>(column.ints[row])];
    };
    const auto bits = [](const Column& column, RowId row) { return std::bit_cast<std::uint64_t>(column.reals[row]); };
    const bool equal = is_exact(a.type.kind)       ? a.ints[a_row] == b.ints[b_row]
                       : a.type.kind == Kind::text ? text(a, a_row) == text(b, b_row)
                                                   : bits(a, a_row) == bits(b, b_row);
    if (!equal) return false;
  }
  return (is_plainly_spelt(a, a_row) && is_plainly_spelt(b, b_row)) || a.spelling(a_row) == b.spelling(b_row);
}

Change narrowed(const Change& change, std::span<const ColumnId> columns) {
  if (!change.removed || !change.added) return change;
  const Table &before = *change.removed, &after = *change.added;
  Buffer<RowId> removed, added;
  for (RowId old = 0, fresh = 0; old < before.rows || fresh < after.rows;) {
    const RowId old_number = old < before.rows ? before.origins.number(old) : no_row;
    const RowId fresh_number = fresh < after.rows ? after.origins.number(fresh) : no_row;
    const bool idle = old_number == fresh_number && has_same_cells(before, old, after, fresh, columns);
    if (old_number <= fresh_number && !idle) removed.push_back(old);
    if (fresh_number <= old_number && !idle) added.push_back(fresh);
    old += old_number <= fresh_number ? 1 : 0;
    fresh += fresh_number <= old_number ? 1 : 0;
  }
  if (removed.size() == before.rows) return change;
  return {unless_empty(before, removed), unless_empty(after, added)};
}

Table after_change(Table stored, const Change& change, std::span<const ColumnId> columns, const Context& context) {
  if (change.empty()) return stored;
  const Buffer<RowId> gone = change.removed ? numbers_of(*change.removed) : Buffer<RowId>();
  Buffer<RowId> numbers = numbers_of(stored), places;
  const RowId* next_gone = gone.begin();
  for (RowId row = 0; row < stored.rows; ++row) {
    while (next_gone != gone.end() && *next_gone < numbers[row]) ++next_gone;
    if (next_gone == gone.end() || *next_gone != numbers[row]) places.push_back(row);
  }
  if (!change.added) return rows_at(stored, places);

  const std::size_t kept = places.size();
  numbers.append(numbers_of(*change.added));
  for (auto row = static_cast<RowId>(stored.rows); row < numbers.size(); ++row) places.push_back(row);
  std::ranges::inplace_merge(places, places.begin() + kept, {}, [&](RowId row) { return numbers[row]; });
  return rows_at(stacked(std::array<const Table*, 2>{&stored, change.added.get()}, columns, context), places);
}

Buffer<RowId> pair_rows(const Table& wanted, const Table& rows, std::span<const ColumnId> columns, Runtime& runtime) {
  auto partners = Buffer<RowId>::filled(wanted.rows, no_row);
  if (wanted.rows == 0 || rows.rows == 0) return partners;
  const std::size_t size = rows.rows + wanted.rows;
  check_join_size(size);
  std::vector<ColumnPtr> keys;
  for (const ColumnId id : columns) keys.push_back(concatenate(std::array{rows.columns[id], wanted.columns[id]}));
  const Buffer<RowId> groups =
      keys.empty() ? Buffer<RowId>::zeroed(size) : group_rows(keys, size, runtime).group_of_item;
  // The unpaired rows of each group are a list.
  auto first = Buffer<RowId>::filled(size, no_row);
  Buffer<RowId> next(rows.rows);
  for (auto row = static_cast<RowId>(rows.rows); row-- > 0;) next[row] = std::exchange(first[groups[row]], row);
  for (RowId row = 0; row < wanted.rows; ++row) {
    RowId& head = first[groups[rows.rows + row]];
    if (head != no_row) partners[row] = std::exchange(head, next[head]);
  }
  return partners;
}

Change replace_rows(const Table& old, const Table& fresh, std::span<const ColumnId> identity, RowId next_number,
                    Runtime& runtime) {
  const Buffer<RowId> successors = pair_rows(old, fresh, identity, runtime);
  const std::vector<ColumnId> columns = first_columns(fresh.columns.size());
  auto is_paired = Buffer<bool>::zeroed(fresh.rows);
  Buffer<RowId> removed, added, numbers;
  for (RowId row = 0; row < old.rows; ++row) {
    if (row % morsel_rows == 0) runtime.context.check_cancelled();
    const RowId successor = successors[row];
    if (successor != no_row) is_paired[successor] = true;
    if (successor != no_row && has_same_cells(old, row, fresh, successor, columns)) continue;
    removed.push_back(row);
    if (successor == no_row) continue;
    added.push_back(successor);
    numbers.push_back(old.origins.number(row));
  }
  for (RowId row = 0; row < fresh.rows; ++row) {
    if (is_paired[row]) continue;
    added.push_back(row);
    numbers.push_back(next_number++);
  }
  if (next_number > max_rows) {
    throw Error({.code = "row-limit",
                 .message = "a view has used up its row numbers",
                 .hint = "`limno sync --retype` computes the views again"});
  }
  Change change{.removed = unless_empty(old, removed)};
  if (added.empty()) return change;
  Table rows = rows_at(fresh, added);
  rows.origins.set_numbers(share(std::move(numbers)));
  change.added = share(std::move(rows));
  return change;
}

}  // namespace limno::views
