#pragma once

#include <span>

#include "io/csv/read_csv.h"

namespace limno {

// Reads text by the pattern of the `extract` option, with a column for each named group. Each line gives a row, unless
// the pattern starts with the flag m or s: then each match in the whole text does. A line that no match touches is a
// broken row, unless it is blank. Lines are matched on as many threads as there are workspaces.
LoadedFile read_extracted(const Input& input, ColumnSet& columns, std::span<csv::Workspace> workspaces);

}  // namespace limno
