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

// Whether its cells are read as numbers: those of every kind but text, and texts that are mostly numbers, dates or
// amounts such as "12%" and "$1,200".
bool is_numeric(const Column& column, std::span<const RowId> rows);

// Every cell as a finite number, or NaN. Dates and timestamps count days, and times seconds.
Buffer<double> numbers_of(const Column& column);

// From these rows alone. None if they give nothing to learn from: all are alike, or their texts never repeat.
// The categories are the commonest texts that repeat. With `groups`, which has one for every row and whose rows lie
// together in `rows`, a text must be in several groups: one that belongs to a single key says nothing of another.
std::optional<Encoding> fit_encoding(const Column& column, std::span<const RowId> rows,
                                     std::span<const RowId> groups = {});

// For every row. The column may have been read with another type than the one that the encoding was fitted on.
learn::Feature encode(const Column& column, const Encoding& encoding);

}  // namespace limno::lake
