#pragma once

#include <vector>

#include "base/context.h"
#include "table/table.h"

namespace limno::storage {

// Where the rows of each part go. Each row of the result is the target of one.
struct Scatter {
  std::size_t rows = 0;
  bool is_identity = false;            // there is one part, whose rows stay where they are
  std::vector<Buffer<RowId>> targets;  // otherwise, for each part; no_row leaves a row out
};

struct ColumnParts {
  const Field* field = nullptr;
  ColumnPtr* result = nullptr;
  std::vector<ColumnPtr> parts;  // null where all cells are null
};

// Gives each column its field's type, which may be wider than a part's, with every cell spelt as it was.
// If there are several they are text, and get one dictionary.
void join_columns(std::vector<ColumnParts> columns, const Scatter& scatter, const Context& context);

}  // namespace limno::storage
