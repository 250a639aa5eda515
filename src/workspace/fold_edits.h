#pragma once

#include <optional>
#include <vector>

#include "workspace/edits.h"
#include "workspace/workspace.h"

namespace limno {

// One step. Rows count through all the tables of its EditList.
struct Edit {
  EditKind kind = EditKind::insert;
  RowId row = 0;
  RowId before = no_row;  // for an upsert that may change the key: the row as it was
};

// Edits of one source, in order. The tables have its types, and all its columns but where they hold only deletes.
struct EditList {
  std::vector<TablePtr> tables;
  Buffer<Edit> edits;
  bool one_upsert_for_a_key = false;
};

struct RefusedEdit {
  std::size_t edit = 0;
  Diagnostic error;
};

struct FoldedEdits {
  Change change;
  std::optional<RefusedEdit> refused;  // the first; there is then no change
};

// The one change that has the effect of the edits taken one by one.
FoldedEdits fold_edits(const Workspace& workspace, const Workspace::Source& source, const EditList& list,
                       const Context& context);

// The columns by which rows are found.
std::vector<ColumnId> identifying_columns(const Workspace::Source& source);

// `place` starts the message.
Diagnostic unknown_source_error(const Workspace& workspace, const std::string& place, std::string_view name);
Diagnostic missing_column_error(const Workspace::Source& source, const std::string& place, ColumnId column,
                                EditKind kind);

}  // namespace limno
