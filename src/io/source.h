#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/diagnostic.h"
#include "io/database_snapshots.h"
#include "table/table.h"

namespace limno {

struct DeclaredType {
  std::string column;
  Kind kind = Kind::text;
  std::string format;  // such as "%Y%m%d"
  SourceRange where;
};

struct NullMarker {
  std::optional<std::string> column;  // every column when there is none
  std::string text;
  SourceRange where;
};

struct KeyField {
  std::string name;
  SourceRange where;
};

// The `with` options that steer reading. What is unset is worked out from the data.
struct ReadOptions {
  std::optional<std::string> format, delimiter, quote, escape, encoding, sheet;
  std::optional<std::size_t> skip;
  std::optional<std::size_t> header;  // rows; `header = false` is 0
  bool trim = true;
  std::vector<DeclaredType> types;  // those of the column list too
  std::optional<char> decimal;
  std::optional<std::string> dates;  // "dmy" or "mdy"
  std::optional<std::string> timezone;
  std::vector<NullMarker> nulls;
  bool warn_of_bad_rows = false;
  bool strict = false;
  std::optional<std::string> table, query;

  bool as_graph = false;               // `as = "graph"`: rows, JSON and XML become triples
  std::optional<std::string> base;     // the IRI that relative ones start from; by default the file's own
  std::optional<std::string> extract;  // a pattern whose named groups make columns of text
  bool separate_graphs = false;        // `default_graph = "unnamed"`: only GRAPH sees the triples of named graphs
  std::vector<KeyField> subject_key;   // with `as_graph`, the `key`: the columns whose values name each subject

  // Only those that say what a cell means, and not how a file is laid out.
  ReadOptions of_cells() const {
    return {.trim = trim, .types = types, .decimal = decimal, .dates = dates, .timezone = timezone, .nulls = nulls};
  }
};

struct Reading;

struct SourceSpec {
  std::string name;
  std::string location;        // a file, folder, glob or URL, or "-" for standard input; ${…} is already replaced
  std::filesystem::path base;  // what a relative location starts from; empty for the working folder
  std::vector<std::string> column_names;  // by position, in place of the header's
  ReadOptions options;
  SourceRange where;  // of the location, for errors; no file when it came from the command line
  std::shared_ptr<DatabaseSnapshots> snapshots;  // one for all sources of a job, while they are read
  std::shared_ptr<const Reading> reading;        // to read as an earlier time, with nothing inferred
};

// The columns to read. Names match after fold_name, and one that matches nothing is the binder's to report.
// Columns with a declared type are always read, since a misfit in one fails the source.
struct ColumnChoice {
  bool all = false;
  std::vector<std::string> names;
};

enum class Severity : std::uint8_t { note, warn, fail };

// A guess, a clean-up or a flaw, in a sentence that names the place and the option that changes it.
struct SourceNote {
  Severity severity = Severity::note;
  std::string text;
};

// A row that could not be read, and so is not in the table.
struct BrokenRow {
  std::string file;
  std::uint64_t line = 0;
  std::string cause;
  std::string text;  // as it stands in the file
};

struct Source {
  TablePtr table;
  std::vector<SourceNote> notes;  // the gravest one gives the source its status
  std::vector<BrokenRow> broken;
  std::shared_ptr<const Reading> reading;  // what was worked out from the data
};

// Throws Error when the source cannot be read at all.
Source read_source(const SourceSpec& spec, const ColumnChoice& columns, const Context& context);

}  // namespace limno
