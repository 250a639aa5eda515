#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/loaded_file.h"
#include "table/clean_text.h"

namespace limno {

// One block's share of a column.
struct Share {
  const LoadedFile* file = nullptr;
  std::size_t rows = 0;
  BlockColumn* column = nullptr;  // none where the block lacks it
};

struct AssembledColumn {
  Field field;
  ColumnPtr cells;
  CleanUps clean_ups;
  std::vector<SourceNote> notes;
  char decimal_mark = '.';
  bool month_first = false;
};

// Types and unites the shares, which it empties. `origins` gives the notes their places.
AssembledColumn assemble_column(const std::string& name, CellStore& store, std::span<const Share> shares,
                                const Origins& origins, const Context& context);

}  // namespace limno
