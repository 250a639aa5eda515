#pragma once

#include <span>

#include "io/column_set.h"
#include "io/csv/tokenizer.h"
#include "io/file_slice.h"
#include "io/loaded_file.h"

namespace limno::csv {

// What one thread needs to read, kept from file to file.
struct Workspace {
  Buffer<char> text;
  Tokenizer tokenizer;
  CellScratch cells;
};

// A chunk, the places of its fields and one column of its cells fit a core's own cache together.
constexpr std::size_t usual_chunk_bytes = std::size_t{256} << 10U;

// Reads delimited text on as many threads as there are workspaces. The wanted cells go to the stores in `columns`.
LoadedFile read_csv(const Input& input, ColumnSet& columns, std::span<Workspace> workspaces,
                    std::size_t chunk_bytes = usual_chunk_bytes);

// What the notes on a file's rows tell of. Lines count from 1.
struct Oddities {
  std::uint64_t rows = 0, lines = 0;
  bool any_broken = false;
  Sightings short_rows, odd_trailing_separators, stray_quotes, blank_rows;
  std::optional<LineMark> totals;  // the last row that looks like them

  void add(const Oddities& later);
  void note(const std::string& file, std::vector<SourceNote>& notes) const;
};

// Some of the rows of a file that is not compressed and may be UTF-8, with lines that count from the slice's start and
// with no notes on `oddities`. If every slice of a file gives something, they hold what read_csv finds.
std::optional<LoadedFile> read_csv_slice(const Input& input, Slice slice, ColumnSet& columns,
                                         std::span<Workspace> workspaces, Oddities& oddities);

}  // namespace limno::csv
