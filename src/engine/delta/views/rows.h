#pragma once

#include "engine/delta/rule_query.h"
#include "engine/join/runtime.h"

// Tables of numbered rows. Only their numbers and the columns that are there are carried along.
namespace limno::views {

inline TablePtr share(Table table) { return std::make_shared<const Table>(std::move(table)); }
using limno::share;
using upkeep::numbers_of;

Table rows_at(const Table& rows, std::span<const RowId> places);
// These columns of each table in turn. The first table gives the schema.
Table stacked(std::span<const Table* const> tables, std::span<const ColumnId> columns, const Context& context);

// Whether two cells have the same value and spelling.
bool is_same_cell(const Column& a, RowId a_row, const Column& b, RowId b_row);

// Without the rows that were changed in place and kept their cells in `columns`.
Change narrowed(const Change& change, std::span<const ColumnId> columns);

// Some stored rows as `change` leaves them, and all the rows that it adds, with rising numbers.
Table after_change(Table stored, const Change& change, std::span<const ColumnId> columns, const Context& context);

// For each row of `wanted`, the place of a row of `rows` with the same values in `columns`, or no_row. None is given
// twice.
Buffer<RowId> pair_rows(const Table& wanted, const Table& rows, std::span<const ColumnId> columns, Runtime& runtime);

// The change that puts `fresh` in the place of the stored rows `old`. A row takes the number of one with the same
// `identity`, and is left out if it has the same cells too.
Change replace_rows(const Table& old, const Table& fresh, std::span<const ColumnId> identity, RowId next_number,
                    Runtime& runtime);

}  // namespace limno::views
