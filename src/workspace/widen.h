#pragma once

#include <string>

#include "io/reading.h"
#include "workspace/workspace.h"

namespace limno {

// The source of that name, in any letter case, or the only one if the name is empty. Null if there is none.
const Workspace::Source* find_source(const Workspace& workspace, std::string_view name);

// How to read loose cells or a change file as rows of the source. It has no location.
SourceSpec spec_for_changes(const Workspace& workspace, const std::string& source);

// Gives a source the types of `wider`, a reading of new rows for which its own gave way, unless it has them. No value
// changes, and so no violation does, but all that is derived is built again.
void widen_source(Workspace& workspace, const std::string& source, const Reading& wider, const Context& context);

}  // namespace limno
