#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/row.h"

namespace limno {

// Where each row of a source starts. Lines are kept as runs, so a file with a row on every line costs one entry.
class Origins {
 public:
  // Both in rising order of rows. A file in which no line is marked has none.
  void start_file(RowId first_row, std::string name);
  // `row` starts on `line`, the next row on the next line, and so on up to the next mark or file.
  void mark_line(RowId row, std::uint64_t line);

  // Empty for a source that is no file.
  const std::string& file(RowId row) const;
  std::optional<std::uint64_t> line(RowId row) const;

  // What a row is called, from 0. That is its place, unless the table holds only some of its source's rows.
  RowId number(RowId row) const { return numbers_ ? (*numbers_)[row] : row; }
  void set_numbers(RowList numbers) { numbers_ = std::move(numbers); }

  struct File {
    RowId first_row = 0;
    std::string name;
  };
  const std::vector<File>& files() const { return files_; }

 private:
  struct Run {
    RowId first_row = 0;
    std::uint64_t line = 0;  // 0 for none
  };
  std::vector<File> files_;
  Buffer<Run> runs_;
  RowList numbers_;
};

// A row of one of the job's sources or views.
struct RowRef {
  std::uint32_t relation = 0;
  RowId row = 0;

  auto operator<=>(const RowRef&) const = default;
};

// The rows that made each row of a view. They may be rows of other views.
struct Lineage {
  Buffer<std::uint64_t> offsets;
  Buffer<RowRef> rows;

  std::span<const RowRef> of(RowId row) const { return {rows.data() + offsets[row], rows.data() + offsets[row + 1]}; }
};

}  // namespace limno
