#include "lake/index/index_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "io/output_file.h"
#include "lake/index/posting_sorter.h"
#include "table/ascii.h"

namespace limno::lake {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lock_name = "index.lock";

// Whether a writer makes such files: segments, and the temporary files of OutputFile and PostingSorter.
bool is_made_by_writer(const fs::path& file) {
  const std::string name = file.filename().string();
  return name == PostingSorter::spill_name || (name.starts_with(".limno-") && name.ends_with(".tmp")) ||
         (file.extension() == segment_extension && std::ranges::all_of(file.stem().string(), ascii::is_digit));
}

void sync_folder(const fs::path& folder) { OpenFile(index_folder, folder, O_RDONLY | O_DIRECTORY).sync(); }

}  // namespace

IndexFolder::IndexFolder(fs::path path) : path_(std::move(path)) {
  require_ours();
  std::error_code error;
  is_new_ = fs::create_directories(path_, error);
  if (error) throw file_error(index_folder, path_, "make the folder", error.value());
  lock_.emplace(index_folder, path_, lock_name);
  try {
    if (glance_at(path_ / manifest_name)) manifest_ = read_manifest(path_);
  } catch (const Error& failure) {
    if (failure.diagnostic().code != "damaged-index") throw;
    damage_ = failure.diagnostic();
  }
  sweep();
}

IndexFolder::~IndexFolder() {
  try {
    if (in_doubt_) return;
    sweep();
    if (is_new_ && !glance_at(path_ / manifest_name)) {
      ::unlink((path_ / lock_name).c_str());
      ::rmdir(path_.c_str());
    }
  } catch (const std::exception&) {
    return;  // the next writer sweeps again
  }
}

void IndexFolder::require_ours() const {
  std::error_code error;
  if (!fs::exists(path_, error) || has_manifest(path_)) return;
  const auto refuse = [&](const std::string& cause) {
    return Error({.code = "folder-not-empty",
                  .message = fmt::format("{} is not an index: {}", path_.string(), cause),
                  .hint = "an index needs a folder of its own: choose a new or empty one"});
  };
  if (!fs::is_directory(path_, error)) throw refuse("it is a file");
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const fs::path name = entry.path().filename();
    if (name == lock_name || name == "lost+found") continue;
    // A writer makes the lock first, and one may have begun since the listing did.
    const bool ours = (name == manifest_name || is_made_by_writer(name)) && glance_at(path_ / lock_name);
    if (!ours) throw refuse("it holds other files");
  }
}

void IndexFolder::sweep() const {
  std::vector<fs::path> strays;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const auto is_named = [&](const SegmentInfo& info) {
      return segment_path(path_, info.number).filename() == entry.path().filename();
    };
    if (is_made_by_writer(entry.path()) && std::ranges::none_of(manifest_.segments, is_named)) {
      strays.push_back(entry.path());
    }
  }
  if (strays.empty()) return;
  // The manifest that last named them must not come back after a loss of power.
  sync_folder(path_);
  for (const fs::path& stray : strays) ::unlink(stray.c_str());
}

void IndexFolder::commit(Manifest manifest) {
  const std::string bytes = encode_manifest(manifest);
  if (bytes == encode_manifest(manifest_)) return;
  if (is_new_) sync_folder(path_ / "..");
  sync_folder(path_);
  OutputFile file(path_ / manifest_name);
  file.write(bytes);
  in_doubt_ = true;
  file.commit();
  sync_folder(path_);
  manifest_ = std::move(manifest);
  in_doubt_ = false;
}

}  // namespace limno::lake
