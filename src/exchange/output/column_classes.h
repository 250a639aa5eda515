#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "rules/mapping.h"

namespace limno::warehouse {

// The columns that the maps equate or copy into one another, directly or by way of others.
class ColumnClasses {
 public:
  // Whether two columns are also alike for taking the same value of the sources.
  enum class Through : std::uint8_t { targets, sources };

  ColumnClasses(const ir::Mapping& mapping, Through through);

  // Equal for the columns of one class.
  std::size_t of(ir::TargetId target, ColumnId column) const { return classes_[target][column]; }

 private:
  std::vector<std::vector<std::size_t>> classes_;
};

}  // namespace limno::warehouse
