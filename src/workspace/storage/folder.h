#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "workspace/storage/descriptor.h"

// The folder of a workspace: what it holds, who may write to it, and how it comes to be.
namespace limno::storage {

constexpr std::string_view catalogue_name = "catalogue.sqlite";
constexpr std::string_view new_catalogue_name = "catalogue.new";  // until the first commit
constexpr std::string_view lock_name = "writer.lock";
constexpr std::string_view runs_name = "runs";
constexpr std::string_view files_name = "files";  // the user's own, which a workspace never touches
constexpr std::string_view primary_extension = ".rows", derived_extension = ".index";

// The files in its `runs` that are named as Limno names them.
std::vector<std::filesystem::path> run_files(const std::filesystem::path& workspace);

// Throws Error unless it has a catalogue.
void require_workspace(const std::filesystem::path& folder);

struct WriterLock : FolderLock {
  explicit WriterLock(const std::filesystem::path& folder) : FolderLock(workspace_folder, folder, lock_name) {}
};

// A workspace before its first commit. It takes a missing folder, one with nothing but `files`, or what an earlier one
// left unfinished.
class NewFolder {
 public:
  // Also takes the lock, which must outlive it.
  NewFolder(std::filesystem::path folder, std::optional<WriterLock>& lock);
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;
  // Removes all that it made, unless that was published.
  ~NewFolder();

  // Gives the catalogue its real name, durably.
  void publish();

 private:
  void require_unused() const;
  void discard() noexcept;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> made_;  // folders, innermost first
  bool published_ = false;
};

}  // namespace limno::storage
