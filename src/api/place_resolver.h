#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "workspace/workspace.h"

namespace limno {

// A row as a person names it: NAME:NUMBER, as reports print a line, or NAME#NUMBER.
struct TypedPlace {
  std::string name;  // of a file or a source; may be empty
  std::uint64_t number = 0;
  bool is_row = false;  // the number is a row's, and no line
};

// Finds the rows that places stand for. It never guesses whether a number is a line or a row.
class PlaceResolver {
 public:
  struct Row {
    std::string source;
    std::uint64_t number = 0;  // from 1; there may be no such row
  };

  PlaceResolver(const Workspace& workspace, const Context& context) : workspace_(workspace), context_(context) {}

  // Throws Error for a place that fits no row, or several.
  Row find(const TypedPlace& place);

 private:
  struct FileRows {
    const Workspace::Source* source;
    const Origins* origins;
    const std::string* name;
    RowId begin, end;
  };
  const Table& origins_of(const Workspace::Source& source);
  std::vector<FileRows> files_of(const Workspace::Source& source);
  std::vector<FileRows> files_named(const std::string& name);
  Row find_in_source(const Workspace::Source& source, const TypedPlace& place);
  std::span<const RowId> rows_at(const FileRows& file, const TypedPlace& place);
  Row find_in_files(std::span<const FileRows> files, const TypedPlace& place);

  const Workspace& workspace_;
  const Context& context_;
  std::map<ir::RelationId, Table> tables_;  // with no columns
  // A file's rows in the order of their lines or numbers, by its relation, its first row and TypedPlace::is_row.
  std::map<std::tuple<ir::RelationId, RowId, bool>, std::vector<RowId>> sorted_rows_;
};

}  // namespace limno
