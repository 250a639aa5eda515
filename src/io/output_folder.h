#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "base/context.h"

namespace limno {

// Files that appear together. They are written in a hidden folder, and moved to their places in commit(): in one step
// if the folder is new, and otherwise one by one, once it is known that nothing is in their way. Failures are Errors.
class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path path);
  // For tables, which may also go to a folder in memory. They must be written with context().
  OutputFolder(std::filesystem::path path, const Context& context);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  // Removes what was not committed.
  ~OutputFolder();

  // Where to write, for now.
  const std::filesystem::path& draft() const { return draft_; }
  const Context& context() const { return context_; }

  // `files` are all that the draft holds, as paths within it. Other files in the folder stay.
  void commit(std::span<const std::filesystem::path> files);

 private:
  void make_draft();

  std::filesystem::path path_, draft_;
  Context context_;
  std::unique_ptr<Loans> drafted_;  // of a folder in memory
  bool is_new_ = false;
};

}  // namespace limno
