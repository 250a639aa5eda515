#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "table/column.h"

namespace limno::rewrite {

// How a column's cells spell their values.
class ColumnStyle {
 public:
  // `column` must outlive it. A `decimal_mark` that the user gave outranks what the cells show.
  explicit ColumnStyle(const Column& column, std::optional<char> decimal_mark = {});

  // `text` as the column would have it. It stays as it is unless it is plainly a value in another style.
  std::string respell(const std::string& text) const;

 private:
  std::string respell_number(const std::string& text) const;

  Kind kind_;
  char decimal_mark_ = '.';
  std::unordered_set<std::string_view> grouped_;  // under a decimal comma, the cells such as 1.234
  std::array<std::string, 2> truths_;             // false and true, where some cell has them
  std::string date_format_;
};

}  // namespace limno::rewrite
