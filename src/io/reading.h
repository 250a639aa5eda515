#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"
#include "table/graph.h"

namespace limno {

// What was worked out about a column. Null markers follow from its type and the source's options.
struct ColumnReading {
  Field field;
  char decimal_mark = '.';
  bool month_first = false;
  bool late = false;  // typed only by a change, and so by few values: an integer may still become a decimal
};

// What was worked out about a file.
struct FileReading {
  std::string name;
  std::string format;                               // empty for delimited text
  std::string encoding, delimiter, quote, escape;   // of delimited text, as the options spell them
  std::uint64_t title_lines = 0, header_lines = 0;  // the lines above its header, and above its first row
  std::string blank_scope;                          // of a graph
};

// All that reading a source worked out from its data. With SourceSpec::reading set, the table has just these columns in
// this order, a column that is not among them is an Error, and a cell that lacks its column's type is a misfit.
// Two things still give way, since no value should be rounded or blamed for them: a scale grows with the digits, and a
// column that had no value takes the type of its first ones. Source::reading then tells of it.
struct Reading {
  std::vector<ColumnReading> columns;
  std::vector<FileReading> files;  // in order of name; a file that is not here has its dialect worked out
  std::optional<GraphFacts> graph;
  // Set, and never stored, to read a change and not the source's own files. A column that the change lacks is then left
  // unread. The number keeps its anonymous blank nodes apart from those of other changes.
  std::optional<std::uint64_t> change;

  Schema schema() const;
  const FileReading* file(std::string_view name) const;
  // Whether its files are of a format that leaves null fields out, as JSON does.
  bool omits_nulls() const;
};

using ReadingPtr = std::shared_ptr<const Reading>;

std::string to_text(const Reading& reading);
// Throws Error if the text is not from to_text.
ReadingPtr parse_reading(std::string_view text);

bool have_same_types(const Reading& a, const Reading& b);

// The cells of `rows` as they were written, read as a source with `spec` would read them; so its reading is heeded,
// and without one types are inferred. Columns go by name, and a missing one is null. Origins and numbers are kept.
// Loose cells are text columns with Typing::inferred. Those whose type the format gave keep it where they can.
Source retype_rows(const Table& rows, const SourceSpec& spec, const Context& context);
// The same for a reading that has only given way, so that every value stays what it is.
Source rescale_rows(const Table& rows, const SourceSpec& spec, const Context& context);

// A column of loose cells, with an empty text for null.
ColumnPtr loose_cells(std::size_t rows, const std::function<std::string_view(RowId)>& text_of);

// With the rows' numbers.
Origins copy_origins(const Table& table);

// Typed columns for texts as a user types them, with an empty one for null.
// `rows[i]` has a text for each of the columns of spec.reading.
Source rows_from_texts(const std::vector<std::vector<std::string>>& rows, const SourceSpec& spec,
                       const Context& context);

}  // namespace limno
