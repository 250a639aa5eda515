#pragma once

#include <optional>
#include <span>

#include "base/context.h"
#include "table/column.h"

namespace limno {

// Consecutive rows of a column.
struct Stretch {
  ColumnPtr cells;  // none where all are null
  std::size_t rows = 0;
};

// Whether `type`, which is as wide as the column's or wider, has room for all its values.
bool holds(Type type, const Column& column);

// The narrowest type that holds every value of the stretches without loss, if there is one.
std::optional<Type> common_type(std::span<const Stretch> stretches);

// The stretches one after another. `type` is their common type.
ColumnPtr unite_columns(std::span<const Stretch> stretches, Type type, const Context& context);

}  // namespace limno
