#pragma once

#include <string>
#include <vector>

#include "base/context.h"
#include "table/table.h"

// Rows as they come from one run, and how those of several make one table.
namespace limno::storage {

// `first_row` is on this line of this file, the next row on the next line, and so on up to the next mark.
struct OriginMark {
  RowId first_row = 0;
  std::uint32_t file = 0;
  std::uint64_t line = 0;  // 0 for none

  std::uint64_t line_of(RowId row) const { return line == 0 ? 0 : line + (row - first_row); }
};

// Adds it unless the last one says as much.
inline void add_mark(Buffer<OriginMark>& marks, OriginMark mark) {
  if (marks.empty() || marks.back().file != mark.file || marks.back().line_of(mark.first_row) != mark.line) {
    marks.push_back(mark);
  }
}

struct RunRows {
  Buffer<RowId> numbers;
  std::vector<ColumnPtr> columns;  // null where one was not asked for
  DictionaryPtr files;
  Buffer<OriginMark> marks;  // from row 0, or none if origins were not asked for
  std::optional<Lineage> lineage;
  Buffer<bool> dead;  // rows to leave out; may be empty
};

// A table like `shape`, with these columns in its types. The rows of one part keep their order; those of several,
// whose numbers must rise, are interleaved by number.
Table join_rows(const Table& shape, std::vector<RunRows> parts, std::span<const ColumnId> columns, bool with_origins,
                const Context& context);

}  // namespace limno::storage
