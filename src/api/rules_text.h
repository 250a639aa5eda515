#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "api/run_job.h"
#include "io/descriptor.h"
#include "rules/edit/editor.h"
#include "rules/syntax.h"

// A rules file as its editors read and write it.
namespace limno {

// Named by its path.
SourceText read_rules_text(const std::filesystem::path& rules);

// As if it stood in the file that it is named after.
syntax::File parse_rules_text(const SourceText& text);

// Those of all its statements, and the others.
std::vector<Diagnostic> all_mistakes(const syntax::File& file);

std::string revision_of(std::string_view text);

// Throws Error if rules are to be written under a name such as x.csv, which is a slip that could cost a table.
void refuse_rules_named_as_data(const std::filesystem::path& output);

// The turn to change a rules file, among threads and processes. The constructor waits for it.
class RulesTurn {
 public:
  RulesTurn(const std::filesystem::path& rules);

  const SourceText& text() const { return text_; }

  // Writes it, unless it has a mistake that the file had not, or lacks a source or view that is still read.
  void commit(const editing::Editor& edited) const;

 private:
  SourceText text_;
  OpenFile folder_;  // the file is replaced by each change, so the lock is on its folder
};

}  // namespace limno
