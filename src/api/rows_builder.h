#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "io/output_column.h"

namespace limno {

inline Value null_if_empty(const std::string& text) { return text.empty() ? Value::null() : Value::of_text(text); }

// Makes a batch for a TableWriter, a row at a time.
class RowsBuilder {
 public:
  explicit RowsBuilder(std::span<const OutputColumn> columns) {
    for (const OutputColumn& column : columns) builders_.emplace_back(column.type);
  }

  void add(std::initializer_list<Value> row) {
    auto builder = builders_.begin();
    for (const Value& value : row) (builder++)->append(value);
  }

  std::vector<ColumnPtr> finish() && {
    std::vector<ColumnPtr> columns;
    for (ColumnBuilder& builder : builders_) columns.push_back(share(std::move(builder).finish()));
    return columns;
  }

 private:
  std::vector<ColumnBuilder> builders_;
};

}  // namespace limno
