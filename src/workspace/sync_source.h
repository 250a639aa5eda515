#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workspace/merge_rows.h"
#include "workspace/survey.h"
#include "workspace/workspace.h"

// Bringing one source up to date with its files.
namespace limno {

// What was read of the files that differ from the ledger. Reading it changes nothing in the workspace.
struct FileChanges {
  std::string source;
  Ledger ledger;           // with the rows that were not read again
  Buffer<RowId> replaced;  // the numbers of the others, in their files' order
  Source read;             // has no table if nothing was read
  bool read_all = false;
  std::string summary;  // such as "a.csv grew"; empty if nothing differs
};

// Throws Error if the files cannot be read as `spec` says.
FileChanges read_file_changes(const Workspace& workspace, const SourceSpec& spec, const Context& context);

struct SyncedSource {
  Change change;
  std::string summary;  // of the files; empty if none differs
  MergeOutcome outcome;
};

// Writes the source's ledger and notes. The workspace must have the types of `files.read`; the change is to be applied.
SyncedSource merge_file_changes(Workspace& workspace, FileChanges files, const Context& context);

struct RetypedSource {
  Source source;  // all its rows, with their numbers
  MergeOutcome outcome;
};

// Reads all the files with no frozen reading, and merges them with the stored rows, whose types are then worked out
// again. Writes the ledger; the rows are to be given to Workspace::define. `key` names columns.
RetypedSource retype_source(Workspace& workspace, SourceSpec spec, std::span<const std::string> key,
                            const Context& context);

bool is_of_misfits(const SourceNote& note);

// Whether two statements read the same bytes as the same cells.
bool read_alike(const SourceSpec& a, const SourceSpec& b);

}  // namespace limno
