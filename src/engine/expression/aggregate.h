#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "rules/expr.h"
#include "table/column.h"

namespace limno {

// Folds values into one result for each group. No result depends on the order of the values, float sums included.
class Aggregator {
 public:
  // `aggregate` gives the operator, the result's type and its argument's type.
  static std::unique_ptr<Aggregator> create(const ir::Expr& aggregate, std::size_t groups, const Context& context);
  virtual ~Aggregator() = default;

  // Row i of `values` belongs to group `groups[i]`, or to none if that is no_row. `values` is null for a count with no
  // argument. Successive columns may have different dictionaries.
  virtual void add(const Column* values, std::span<const RowId> groups) = 0;

  // A row for each group.
  virtual Column finish() = 0;
};

// The average of `count` exact values with this sum.
double exact_average(long double units, int scale, std::int64_t count);

// A `sum` of floats whose type is text is not rounded: it lists floats that add up to it exactly, and is null if none
// do. These are those floats.
std::vector<double> parts_of_sum(std::string_view text);

}  // namespace limno
