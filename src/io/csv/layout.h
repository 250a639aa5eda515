#pragma once

#include <string>
#include <vector>

#include "io/csv/tokenizer.h"
#include "io/input.h"
#include "io/source.h"

namespace limno::csv {

// How a file is written, and where its rows start.
struct Layout {
  Dialect dialect;
  Shape shape;
  std::vector<std::string> names;
  std::string head;            // what was read of the stream
  std::size_t body_start = 0;  // in `head`
  std::uint64_t body_line = 1;
  std::uint64_t title_lines = 0;  // above the header
};

// From the options and, where they are silent, from the first rows of `text`. Each guess gets a note.
Layout read_layout(Stream& text, const std::string& file, const SourceSpec& spec, std::vector<SourceNote>& notes);

[[noreturn]] void refuse_overlong_row(const std::string& file, std::uint64_t line);
// For a departure from RFC 4180 under `strict`.
[[noreturn]] void refuse_departure(const std::string& file, std::uint64_t line, std::string_view departure);

}  // namespace limno::csv
