#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "io/csv/record_scanner.h"
#include "io/csv/vector_scanner.h"
#include "io/header.h"
#include "io/loaded_file.h"

namespace limno::csv {

constexpr std::string_view unclosed_quote_cause = "a quote is not closed";

// The lines on which something was found.
struct Sightings {
  static constexpr std::size_t kept = 5;

  std::uint64_t count = 0;
  std::vector<std::uint64_t> first_lines;

  void add(std::uint64_t line);
  void add(const Sightings& later, std::uint64_t first_line);
};

// What a stretch of text holds besides its cells. Rows and lines count from 0.
struct Findings {
  std::size_t rows = 0;
  std::uint64_t lines = 0;
  std::vector<LineMark> marks;
  std::vector<BrokenRow> broken;
  Sightings blank_rows, short_rows, stray_quotes, bare_quotes;
  Sightings odd_trailing_separators;  // empty fields past those that the file's rows usually have

  bool too_sparse = false;  // reading stopped, as short rows were padded to many times their size

  void add(Findings later);
};

struct Shape {
  std::size_t columns = 0;
  std::size_t fields = 0;  // in a usual row: more than the columns where it has a trailing separator
};

// Cuts chunks into cells, with vector code where a chunk is regular and each record is a full row. For one thread.
class Tokenizer {
 public:
  // `text` is whole records. It is changed as cells are unescaped, and must outlive them.
  // With `check_utf8`, a record that is not UTF-8 is broken.
  Findings split(std::span<char> text, const Dialect& dialect, Shape shape, bool check_utf8);

  // A copy of a row of the last chunk. Call it before `cells`.
  TextRow row(std::size_t index) const;
  // The cells of one column, padded as CellStore needs; they last until the next call. Once for each column.
  std::span<const std::string_view> cells(std::size_t column, bool& was_trimmed);

 private:
  bool split_regular(std::span<char> text, Findings& findings);
  bool is_full_row(const std::uint32_t* ends) const;
  void split_carefully(std::string_view text, bool check_utf8, Findings& findings);
  void add_record(const Record& record, std::string_view text, bool check_utf8, Findings& findings);
  std::string_view unquoted(std::string_view cell);

  Dialect dialect_;
  Shape shape_;
  Buffer<std::uint32_t> places_;
  Fields fields_;

  // The last chunk, which lies in the text itself or in `fields_`.
  char* bytes_ = nullptr;
  const std::uint32_t* ends_ = nullptr;
  std::size_t rows_ = 0, stride_ = 0;
  bool in_text_ = false;
  Scan scan_;
  Buffer<std::string_view> cells_;
};

}  // namespace limno::csv
