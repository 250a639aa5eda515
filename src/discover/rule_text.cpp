#include "discover/rule_text.h"

namespace limno::discovery {

std::string cell_text(std::string_view variable, const Table& table, ColumnId column) {
  return std::string(variable) + '.' + quote_column(table.schema[column].name);
}

std::string columns_text(const Table& table, std::span<const ColumnId> columns) {
  std::string text;
  for (const ColumnId column : columns) text += (text.empty() ? "" : ", ") + quote_column(table.schema[column].name);
  return '(' + text + ')';
}

std::string constant_text(const Table& table, ColumnId column, RowId row) {
  return spell_literal(table.columns[column]->value(row));
}

std::string column_words(const Table& table, std::span<const ColumnId> columns) {
  std::string words;
  for (const ColumnId column : columns) words += (words.empty() ? "" : " ") + table.schema[column].name;
  return words;
}

}  // namespace limno::discovery
