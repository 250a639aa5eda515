#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/predictor.h"
#include "table/column.h"

namespace limno::lake {

// How a column becomes a feature.
struct Encoding {
  bool categorical = false;
  std::vector<std::string> categories;  // in the order of their numbers; any other text is missing
};

// From these rows alone. None if they give nothing to learn from: no values, one value, or texts that never repeat.
std::optional<Encoding> fit_encoding(const Column& column, std::span<const RowId> rows);

// For every row. The column may have been read with another type than the one that the encoding was fitted on.
learn::Feature encode(const Column& column, const Encoding& encoding);

}  // namespace limno::lake
