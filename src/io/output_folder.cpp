#include "io/output_folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "base/diagnostic.h"
#include "io/loans.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, const std::error_code& cause) {
  throw Error({.code = "cannot-write",
               .message = fmt::format("cannot write {}: {}", path.string(), cause.message()),
               .hint = "choose a new folder in a place that you can write to"});
}

void check_way_is_clear(const fs::path& folder, const fs::path& file) {
  std::error_code ignored;
  const fs::path target = folder / file;
  if (fs::is_directory(target, ignored)) fail(target, std::make_error_code(std::errc::is_a_directory));
  fs::path above = target.parent_path();
  while (above.has_relative_path() && !fs::exists(fs::symlink_status(above, ignored))) above = above.parent_path();
  if (!fs::is_directory(above, ignored)) fail(target, std::make_error_code(std::errc::not_a_directory));
  const bool may_replace = !fs::exists(target, ignored) || access(target.c_str(), W_OK) == 0;
  if (!may_replace || access(above.c_str(), W_OK) != 0) fail(target, {errno, std::generic_category()});
}

}  // namespace

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  require_on_disk(path_);
  make_draft();
}

OutputFolder::OutputFolder(fs::path path, const Context& context) : path_(std::move(path)), context_(context) {
  if (is_lent(path_)) {
    drafted_ = std::make_unique<Loans>(&loans_for_output(path_, context));
    context_.loans = drafted_.get();
    draft_ = path_;
  } else {
    make_draft();
  }
}

void OutputFolder::make_draft() {
  if (!path_.has_filename()) path_ = path_.parent_path();
  std::error_code error;
  is_new_ = !fs::exists(fs::symlink_status(path_, error));
  // The draft must be on the same disk, and the folders above a new one are made only if all goes well.
  fs::path home = fs::absolute(path_, error);
  while (home.has_relative_path() && !fs::exists(fs::symlink_status(home, error))) home = home.parent_path();
  static std::atomic<std::uint64_t> serial = 0;
  for (;;) {
    draft_ = home / fmt::format(".limno-{}-{}.folder", getpid(), serial++);
    if (fs::create_directory(draft_, error)) return;
    if (error) fail(path_, error);
  }
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (!drafted_) fs::remove_all(draft_, ignored);
}

void OutputFolder::commit(std::span<const fs::path> files) {
  if (drafted_) return drafted_->hand_down_tables();
  const auto move = [](const fs::path& from, const fs::path& to) {
    std::error_code error;
    if (to.has_parent_path()) fs::create_directories(to.parent_path(), error);
    if (!error) fs::rename(from, to, error);
    if (error) fail(to, error);
  };
  if (is_new_) return move(draft_, path_);
  for (const fs::path& file : files) check_way_is_clear(path_, file);
  for (const fs::path& file : files) {
    // A private file stays private.
    std::error_code ignored;
    const fs::file_status old = fs::status(path_ / file, ignored);
    if (fs::is_regular_file(old)) fs::permissions(draft_ / file, old.permissions(), ignored);
    move(draft_ / file, path_ / file);
  }
}

}  // namespace limno
