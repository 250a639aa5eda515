#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/input.h"
#include "workspace/ledger.h"

namespace limno {

enum class FileState : std::uint8_t { same, added, appended, rewritten };

// How a source's files differ from its ledger.
struct Survey {
  struct File {
    FileEntry entry;
    FileState state = FileState::added;
    const LedgerFile* before = nullptr;
  };

  Ledger ledger;                           // of the files as they are, with no rows yet
  std::vector<File> files;                 // as those of `ledger`; none for a database
  std::vector<const LedgerFile*> removed;  // and a database's entry, as there is no telling what it holds
  std::vector<SourceNote> notes;
  bool is_database = false;

  bool finds_no_change() const;
  // To be called after reading: a file that was written to meanwhile is to be compared row by row next time.
  void forget_what_changed_since(const SourceSpec& spec);
};

// Reads only the files whose stamps have changed. `before` and `context` must outlive the result.
// Throws Error if the source's file or folder is not there.
Survey survey_files(const SourceSpec& spec, const Ledger& before, const Context& context);

std::optional<std::string> first_restamped_file(const SourceSpec& spec, const Ledger& before);

}  // namespace limno
