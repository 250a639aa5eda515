#pragma once

#include <vector>

#include "base/context.h"
#include "io/source.h"

namespace limno {

// The sources that a local folder holds. Files with the same columns, or that are all graphs, are parts of one source
// if they make up a whole folder; any other file is a source of its own. Each is named after its file or folder.
std::vector<SourceSpec> sources_in_folder(const SourceSpec& folder, const Context& context);

}  // namespace limno
