#include "workspace/storage/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace limno::storage {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return true;
  if (errno != ENOENT && errno != ENOTDIR) throw file_error(path, "open", errno);
  return false;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error && error.value() != ENOENT) throw file_error(folder, "open", error.value());
  return entries;
}

}  // namespace

std::vector<fs::path> run_files(const fs::path& workspace) {
  auto files = entries_of(workspace / runs_name);
  std::erase_if(files, [](const fs::path& path) {
    return (path.extension() != primary_extension && path.extension() != derived_extension) ||
           path.stem().string().find_first_not_of("0123456789") != std::string::npos;
  });
  return files;
}

void require_workspace(const fs::path& folder) {
  const bool unfinished = is_there(folder / new_catalogue_name);
  if (is_there(folder / catalogue_name)) return;
  if (!unfinished && is_there(folder / runs_name) && !run_files(folder).empty()) {
    throw Error({.code = "damaged-workspace",
                 .message = (folder / catalogue_name).string() + " is damaged: it is missing",
                 .hint = "restore the workspace from a copy, or make a new one with `limno init`"});
  }
  const char* const cause = unfinished         ? "its `init` has not finished"
                            : is_there(folder) ? "it has no catalogue.sqlite"
                                               : "there is no such folder";
  throw Error({.code = "no-workspace",
               .message = fmt::format("{} is not a workspace: {}", folder.string(), cause),
               .hint = fmt::format("make one with `limno init {} RULES`", folder.string())});
}

NewFolder::NewFolder(fs::path folder, std::optional<WriterLock>& lock) : folder_(std::move(folder)) {
  require_unused();
  for (fs::path path = folder_; !path.empty() && !is_there(path); path = path.parent_path()) made_.push_back(path);
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw file_error(folder_, "make the folder", error.value());
  lock.emplace(folder_);
  // Another may have finished before this one had the lock.
  require_unused();
  try {
    // The new catalogue is there first and goes last, as the sign that nothing here is of value.
    const Descriptor emptied(folder_ / new_catalogue_name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    for (const fs::path& file : run_files(folder_)) ::unlink(file.c_str());
    fs::create_directory(folder_ / runs_name, error);
    if (error) throw file_error(folder_ / runs_name, "make the folder", error.value());
  } catch (const Error&) {
    discard();
    throw;
  }
}

NewFolder::~NewFolder() {
  if (!published_) discard();
}

void NewFolder::require_unused() const {
  if (is_there(folder_ / catalogue_name)) {
    throw Error(
        {.code = "workspace-exists",
         .message = folder_.string() + " is a workspace already",
         .hint = fmt::format("bring it up to date with `limno sync {}`, or choose another folder", folder_.string())});
  }
  const bool unfinished = is_there(folder_ / new_catalogue_name);
  for (const fs::path& entry : entries_of(folder_)) {
    const std::string name = entry.filename().string();
    if (name == lock_name || name == files_name || name == "lost+found" ||
        (unfinished && (name == new_catalogue_name || name == runs_name))) {
      continue;
    }
    throw Error({.code = "folder-not-empty",
                 .message = folder_.string() + " is not empty",
                 .hint = "a workspace needs a folder of its own: choose a new or empty one"});
  }
}

void NewFolder::discard() noexcept {
  try {
    for (const fs::path& file : run_files(folder_)) ::unlink(file.c_str());
  } catch (const std::exception&) {
    return;
  }
  if (::rmdir((folder_ / runs_name).c_str()) != 0 && errno != ENOENT) return;
  ::unlink((folder_ / new_catalogue_name).c_str());
  ::unlink((folder_ / lock_name).c_str());
  for (const fs::path& path : made_) ::rmdir(path.c_str());
}

void NewFolder::publish() {
  const fs::path from = folder_ / new_catalogue_name, to = folder_ / catalogue_name;
  for (const fs::path& path : made_) sync_folder(path / "..");
  sync_folder(folder_);
  if (std::rename(from.c_str(), to.c_str()) != 0) throw file_error(to, "write", errno);
  try {
    sync_folder(folder_);
  } catch (const Error&) {
    published_ = std::rename(to.c_str(), from.c_str()) != 0;
    throw;
  }
  published_ = true;
}

}  // namespace limno::storage
