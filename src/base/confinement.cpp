#include "base/confinement.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

thread_local const Confinement* of_this_thread = nullptr;

bool starts_with(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

struct PathStep {
  fs::path name;
  bool from_link = false;
};

// The next step is the last.
void push_steps(const fs::path& path, bool from_link, std::vector<PathStep>& steps) {
  const auto before = std::ssize(steps);
  for (const fs::path& name : path) steps.push_back({name, from_link});
  std::reverse(steps.begin() + before, steps.end());
}

}  // namespace

Confinement::Confinement(std::span<const fs::path> folders) {
  std::error_code error;
  for (const fs::path& folder : folders) {
    folders_.push_back(fs::canonical(folder, error));
    if (!error && fs::is_directory(folders_.back(), error)) continue;
    throw Error({.code = "bad-option",
                 .message = fmt::format("cannot confine the job to '{}': it is not a folder", folder.string()),
                 .hint = "name only folders that exist"});
  }
  origins_.insert(folders_.begin(), folders_.end());
  origins_.insert(fs::current_path(error));
}

bool Confinement::holds(const fs::path& real) const {
  return std::ranges::any_of(folders_, [&](const fs::path& folder) { return starts_with(real, folder); });
}

// Whether `/other/../allowed/a.csv` can be read would tell whether `/other` exists.
bool Confinement::may_climb_from(const fs::path& real) const {
  if (holds(real)) return true;
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(origins_, [&](const fs::path& origin) { return starts_with(origin, real); });
}

void Confinement::add_origin(const fs::path& folder) const {
  const std::scoped_lock lock(mutex_);
  origins_.insert(folder.lexically_normal());
}

// It takes the kernel's steps one by one, since weakly_canonical leaves a link that leads nowhere unresolved.
bool Confinement::allows(const fs::path& path) const {
  constexpr int most_links = 40;
  constexpr std::size_t longest_path = 4096;
  if (path.native().size() >= longest_path || path.native().find('\0') != std::string::npos) return false;
  std::error_code error;
  fs::path real = path.is_absolute() ? fs::path() : fs::current_path(error);
  std::vector<PathStep> steps;
  push_steps(path, false, steps);
  for (int links = 0; !steps.empty();) {
    const PathStep step = std::move(steps.back());
    steps.pop_back();
    if (step.name.empty() || step.name == ".") continue;
    if (step.name == "..") {
      if (!step.from_link && !may_climb_from(real)) return false;
      real = real.parent_path();
      continue;
    }
    real /= step.name;
    // Its links do not lead where they say.
    if (real == "/proc") return false;
    const fs::path target = fs::read_symlink(real, error);
    // Past the longest path, links cannot be seen, though the kernel would follow them.
    if (error == std::errc::filename_too_long) return false;
    if (error) continue;
    if (++links > most_links) return false;
    real = real.parent_path();
    push_steps(target, true, steps);
  }
  return holds(real) && !fs::is_other(real, error);
}

Diagnostic Confinement::refusal(const std::string& what, const SourceRange& where) const {
  std::string list;
  for (const fs::path& folder : folders_) list += (list.empty() ? "" : ", ") + folder.string();
  return {.code = "outside-folders",
          .where = where,
          .message = fmt::format("cannot read {}: only files in the allowed folders may be read", printable(what)),
          .hint = "use a regular file under " + list};
}

ConfinedThread::ConfinedThread(const Confinement* confinement) : outer_(std::exchange(of_this_thread, confinement)) {}

ConfinedThread::~ConfinedThread() { of_this_thread = outer_; }

const Confinement* current_confinement() { return of_this_thread; }

bool is_allowed(const fs::path& path) { return of_this_thread == nullptr || of_this_thread->allows(path); }

void require_allowed(const fs::path& path, const SourceRange& where) {
  if (!is_allowed(path)) require_unconfined(path.string(), where);
}

void require_unconfined(const std::string& what, const SourceRange& where) {
  if (of_this_thread != nullptr) throw Error(of_this_thread->refusal(what, where));
}

}  // namespace limno
