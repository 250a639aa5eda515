#pragma once

#include <span>

#include "base/context.h"
#include "table/table.h"

namespace limno {

// Some rows of a table.
struct TablePart {
  TablePtr table;
  RowList rows;  // null for all

  std::size_t size() const { return rows ? rows->size() : table->rows; }
  RowId row(std::size_t item) const { return rows ? (*rows)[item] : static_cast<RowId>(item); }
  RowId number(std::size_t item) const { return table->origins.number(row(item)); }
  bool operator==(const TablePart&) const = default;
};

// These columns of the parts' rows, one part after another, with their spellings and numbers. There may be no parts.
Table stack_rows(std::span<const TablePart> parts, const Schema& schema, std::span<const ColumnId> columns,
                 const Context& context);

// All but the rows from `begin` up to `end`, with their spellings, numbers and dictionaries.
Table without_rows(const Table& table, std::size_t begin, std::size_t end, const Context& context);

}  // namespace limno
