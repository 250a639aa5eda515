#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "io/source.h"

namespace limno::rewrite {

// How a column's cells spell their values, as learnt from a sample of them.
class ColumnStyle {
 public:
  ColumnStyle(const Column& column, const ReadOptions& options);

  // `text` as the column would have it. It stays as it is unless it is plainly a value in another style.
  std::string respell(const std::string& text) const;

 private:
  const Column& column_;  // or what its texts mostly are
  char decimal_mark_ = '.';
  // With a decimal comma, the cells such as 1.234, whose point is not the canonical one that it seems.
  std::unordered_set<std::string_view> grouped_;
  std::string date_format_;
};

}  // namespace limno::rewrite
