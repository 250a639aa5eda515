#pragma once

#include <map>
#include <string>
#include <vector>

#include "workspace/decisions.h"
#include "workspace/workspace.h"

namespace limno::review {

// What one step does to the rows of a workspace.
class Draft {
 public:
  // Both must outlive it.
  Draft(Workspace& workspace, const Context& context) : workspace_(workspace), context_(context) {}

  // Sets some cells of a live row. Unless `is_undo`, one that lacks its column's type is refused.
  void set(const RowName& row, std::span<const WrittenCell> cells, bool is_undo);
  void remove(const RowName& row) { rows_[row.source][row.number].removed = true; }
  // Brings back the row that `deletion` removed.
  void restore(const Entry& deletion);

  // Widens the sources where the new cells need that. Throws Error for a misfit, and where a triple, or the key of a
  // restored row, would be there twice.
  Changes finish() &&;

 private:
  struct Row {
    std::map<std::string, WrittenCell> cells;
    bool removed = false, may_misfit = false;
    const Entry* deletion = nullptr;
  };
  using Rows = std::map<RowId, Row>;

  Table typed_cells(const std::string& source, const Rows& rows);
  Change change_of(const Workspace::Source& source, const Rows& rows, const TablePtr& typed) const;
  void refuse_repeats(const Workspace::Source& source, const Rows& rows, const Change& change) const;

  Workspace& workspace_;
  const Context& context_;
  std::map<std::string, Rows> rows_;
};

// Those of the rows that are live, with all columns. `numbers` rise.
TablePtr take_rows(const Workspace& workspace, const Workspace::Source& source, std::span<const RowId> numbers);

}  // namespace limno::review
