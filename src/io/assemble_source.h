#pragma once

#include <vector>

#include "io/column_set.h"

namespace limno {

// A source with no table yet, but with `notes` and then the files' notes and broken rows.
Source gather_findings(std::span<LoadedFile> files, const ReadOptions& options, std::vector<SourceNote> notes);

// Makes one table of the files, with the columns in order of first sight. `notes` come before those of the files.
Source assemble_source(std::vector<LoadedFile> files, ColumnSet& columns, std::vector<SourceNote> notes);

}  // namespace limno
