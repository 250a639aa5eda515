#pragma once

#include "base/context.h"
#include "engine/delta/index/layout.h"
#include "table/column.h"

namespace limno::probing {

// A column on its way into an index.
struct CodedColumn {
  // Takes its slot at the end of a record of `record_size` bytes.
  CodedColumn(ColumnPtr column, std::uint64_t& record_size);

  // Sets the codes of these rows, in records that are in the order of the rows.
  void write(std::size_t begin, std::size_t end, std::byte* records, std::size_t record_size) const;

  ColumnPtr cells;
  Coding coding;
  Dictionary texts;            // those in use, in order
  Buffer<std::uint32_t> seen;  // for each row of text, its place in `ranks`
  Buffer<std::uint32_t> ranks;
};

}  // namespace limno::probing
