#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rules/vocabulary.h"
#include "table/table.h"

// Names and values as rule text. For plain text and constants there are quote_text and spell_literal (vocabulary.h).
namespace limno::discovery {

// t.zip, t."Unit Price"
std::string cell_text(std::string_view variable, const Table& table, ColumnId column);

// (zip, "Unit Price")
std::string columns_text(const Table& table, std::span<const ColumnId> columns);

// A constant that equals this cell, which is not null.
std::string constant_text(const Table& table, ColumnId column, RowId row);

// The columns' names with spaces between, for the name of a candidate.
std::string column_words(const Table& table, std::span<const ColumnId> columns);

}  // namespace limno::discovery
