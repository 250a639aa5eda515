#pragma once

#include <vector>

#include "io/column_set.h"
#include "io/findings.h"

namespace limno {

// Of their rows, notes and broken rows, and not yet of their columns.
SourceFindings findings_of_files(std::span<const LoadedFile> files);

// A source with no table yet, but with `notes` and then the files' notes and broken rows.
Source gather_findings(std::span<LoadedFile> files, const SourceFindings& findings, const ReadOptions& options,
                       std::vector<SourceNote> notes);

// One table of files that are only some of a source's, and so may lack columns that its options name.
Table assemble_portion(std::span<LoadedFile> files, ColumnSet& columns, SourceFindings& findings);

// Makes one table of the files, with the columns in order of first sight. `notes` come before those of the files.
Source assemble_source(std::vector<LoadedFile> files, ColumnSet& columns, std::vector<SourceNote> notes);

}  // namespace limno
