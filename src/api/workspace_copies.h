#pragma once

#include "api/repaired_copies.h"
#include "workspace/workspace.h"

namespace limno {

// `loaded` has the current rows of `source`, and `changes` is to those. Where its files are as they were last read,
// both are restated from the files, with all that the workspace has changed among the changes. Elsewhere `changes` is
// told why the table must be written whole, and what the workspace has changed in it.
void restate_from_files(const Workspace& workspace, const Workspace::Source& source, LoadedSource& loaded,
                        SourceChanges& changes, const Context& context);

}  // namespace limno
