#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "api/data_folders.h"
#include "api/loaded_rules.h"
#include "io/output_folder.h"
#include "io/rewrite/rewrite.h"
#include "repair/suspects.h"
#include "report/repair_report.h"

namespace limno {

// What a table that is written whole has been through already. It is only to be listed.
struct MadeChanges {
  TablePtr former;                   // the changed rows as they were; may be null if there are no edits
  std::vector<rewrite::Edit> edits;  // to those
  std::vector<std::string> reasons;  // as `edits`
  std::size_t new_rows = 0;
};

// What is to change in one source, whoever decided it.
struct SourceChanges {
  std::vector<rewrite::Edit> edits;
  std::vector<std::string> reasons;  // as `edits`
  // Both as in rewrite::EditedSource.
  std::size_t new_rows = 0;
  std::string conversion;
  MadeChanges made;
};

// Adds the suspect's suggestion, or its removal, to `changes`, which is as loaded.sources. False if it has neither.
bool add_change(blame::Suspect suspect, const LoadedRules& loaded, std::span<SourceChanges> changes);

// The output of `repair`, which is a draft until commit().
class RepairedCopies {
 public:
  // Throws Error if `folder` cannot be written.
  RepairedCopies(const std::filesystem::path& folder, FileGuard guard, const Context& context);

  // Writes the copies and the list of changes, and makes `file` read the copies. `changes` is as loaded.sources.
  void write(RulesFile& file, const LoadedRules& loaded, std::span<SourceChanges> changes, RepairReport& report);
  // Those that are in memory, or are of a table in memory. They are checked as they are, and not read back.
  const std::vector<TablePtr>& tables() const { return tables_; }
  // Throws Error unless the copies, as read back, have the rows that they should.
  void verify(const LoadedRules& copies) const;
  void commit(RepairReport& report);

 private:
  void claim(const rewrite::SourceCopy& copy, RepairReport& report);

  std::filesystem::path path_;
  FileGuard guard_;
  OutputFolder folder_;
  std::vector<std::filesystem::path> files_;
  std::vector<TablePtr> tables_;
  std::vector<std::pair<std::size_t, std::size_t>> rows_;  // the least and the most, for each source
};

}  // namespace limno
