#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/rdf/triple_block.h"
#include "io/reading.h"
#include "io/source.h"
#include "table/segment.h"

// What lies between the readers and the table: each file's cells, not yet typed or united.
namespace limno {

class CellStore;

// `row` starts on `line`, the next row on the next line, and so on up to the next mark.
struct LineMark {
  std::size_t row = 0;
  std::uint64_t line = 0;
};

struct BlockColumn {
  std::string name;
  std::string key;             // equal for the columns of different blocks that are one column
  CellStore* store = nullptr;  // none where the column is not wanted

  // The cells are in `store` already, or they are a column of a Part.
  std::vector<Segment> segments;
  ColumnPtr cells;
  Typing typing = Typing::inferred;
  bool trimmed = false;
};

// Consecutive rows that have the same columns.
struct Block {
  std::size_t rows = 0;
  std::vector<BlockColumn> columns;
  std::vector<LineMark> marks;  // none where the format has no lines
};

struct LoadedFile {
  std::string name;  // empty for a database
  std::vector<Block> blocks;
  std::vector<SourceNote> notes;
  std::vector<BrokenRow> broken;
  bool expects_decimal_comma = false;
  std::optional<rdf::FileGraph> graph;  // in place of `blocks`
  FileReading reading;
};

}  // namespace limno
