#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/findings.h"
#include "io/loaded_file.h"

namespace limno {

// One block's share of a column.
struct Share {
  const LoadedFile* file = nullptr;
  std::size_t rows = 0;
  BlockColumn* column = nullptr;  // none where the block lacks it
};

struct AssembledColumn {
  ColumnPtr cells;
  ColumnFindings findings;
};

// For cells whose type the format gave. `type` is the one that holds them all, if there is one.
CellMethod method_for_stored(std::optional<Type> type, bool has_misfits, const TypeOptions& asked);
// Those by which cells that are not kept are read.
TypeOptions options_for(CellMethod method, const TypeOptions& asked);

// Types and unites the shares, which it empties. `origins` gives the notes their places.
AssembledColumn assemble_column(const std::string& name, CellStore& store, std::span<const Share> shares,
                                const Origins& origins, const Context& context);

}  // namespace limno
