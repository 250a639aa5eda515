#pragma once

#include <map>
#include <string>
#include <vector>

#include "workspace/change_event.h"
#include "workspace/fold_edits.h"

namespace limno {

// Gathers the events of one source as loose cells, to be typed all at once.
class EventRows {
 public:
  EventRows(const Workspace& workspace, const Workspace::Source& source, std::string file, EventParser& parser);

  // Throws BadEvent.
  void add(const ChangeEvent& event, std::uint64_t line);

  // Widens the source where the cells need that.
  EditList finish(Workspace& workspace, const Context& context) &&;

 private:
  struct Cell {
    std::size_t begin = 0, size = 0;
    bool given = false;
  };

  RowId start_row(std::uint64_t line);
  Cell& cell(RowId row, ColumnId id) { return cells_[std::size_t{row} * source_.schema.size() + id]; }
  void set(RowId row, ColumnId id, std::string_view text);
  std::optional<ColumnId> column_named(std::string_view name, ColumnId likely);
  void read_row(RowId row, std::string_view json, const ChangeEvent& event, bool whole);
  void read_triple(RowId row, std::string_view json, std::uint64_t line);
  void require(RowId row, std::span<const ColumnId> columns, EditKind kind);

  Workspace::Source source_;
  SourceSpec spec_;
  std::string file_;
  EventParser& parser_;
  std::vector<ColumnId> identifying_, all_;
  std::map<std::string, std::optional<ColumnId>, std::less<>> names_;
  Buffer<char> bytes_;
  Buffer<Cell> cells_;
  Buffer<std::uint64_t> lines_;
  Buffer<Edit> edits_;
};

}  // namespace limno
