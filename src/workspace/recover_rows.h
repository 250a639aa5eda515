#pragma once

#include "workspace/workspace.h"

namespace limno {

struct RecoveredRows {
  TablePtr rows;  // for Workspace::define; null if only those that were set aside were damaged
  std::string note;
};

// Reads again from a source's files what `damage` has taken of its rows, or of those that were set aside.
// Throws an Error that says what is lost if the files cannot give it all.
RecoveredRows recover_rows(Workspace& workspace, const Workspace::Source& source, const Store::Damage& damage,
                           const Context& context);

}  // namespace limno
