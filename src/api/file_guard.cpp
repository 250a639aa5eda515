#include "api/file_guard.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "io/loans.h"
#include "io/location.h"
#include "workspace/storage/folder.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  if (is_lent(path)) return path;
  std::error_code failure;
  const fs::path whole = fs::absolute(path, failure);
  const fs::path real = fs::weakly_canonical(whole, failure);
  const fs::path& best = failure ? whole : real;
  return best.has_filename() ? best : best.parent_path();
}

// Whether `parts` starts with what `pattern` matches, since a folder that matches is read whole. `**` is any depth.
bool leads_into(std::span<const fs::path> pattern, std::span<const fs::path> parts) {
  if (pattern.empty()) return true;
  if (parts.empty()) return false;
  if (pattern[0] == "**") return leads_into(pattern.subspan(1), parts) || leads_into(pattern, parts.subspan(1));
  const bool matches = pattern[0] == parts[0] || fnmatch(pattern[0].c_str(), parts[0].c_str(), 0) == 0;
  return matches && leads_into(pattern.subspan(1), parts.subspan(1));
}

bool takes_in(const fs::path& location, const fs::path& file) {
  return leads_into(std::vector(location.begin(), location.end()), std::vector(file.begin(), file.end()));
}

bool is_in(const fs::path& folder, const fs::path& file) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

void FileGuard::protect(const fs::path& file, std::string role) {
  if (!file.empty()) protected_.push_back({resolved(file), std::move(role)});
}

void FileGuard::protect(const SourceSpec& source) {
  if (source.location.empty() || is_url(source.location)) return;
  if (is_lent(source.location)) return protect(source.location, "the data of " + source.name);
  const fs::path location = source.location == "-" ? "/dev/stdin" : source.base / source.location;
  std::error_code ignored;
  protected_.push_back({resolved(location), "the data of " + source.name, !fs::is_regular_file(location, ignored)});
}

void FileGuard::protect_workspace(const fs::path& folder) {
  const fs::path real = resolved(folder);
  protected_.push_back({real, "the data of the workspace", true, real / storage::files_name});
}

void FileGuard::claim(const fs::path& path) {
  const fs::path target = resolved(path);
  // A link in a source's folder is read from there, wherever it leads.
  const fs::path entry =
      is_lent(path) ? path : resolved(path.has_parent_path() ? path.parent_path() : ".") / path.filename();
  std::error_code ignored;
  const bool exists = !is_lent(path) && fs::is_regular_file(target, ignored);
  for (const Protected& input : protected_) {
    if (!input.free_part.empty() && is_in(input.free_part, target) && is_in(input.free_part, entry)) continue;
    const bool same = input.path == target || (exists && fs::equivalent(input.path, target, ignored));
    if (!same && !(input.has_parts && (takes_in(input.path, target) || takes_in(input.path, entry)))) continue;
    throw Error({.code = "output-is-input",
                 .message = fmt::format("will not write {}: it {} {}", path.string(),
                                        same ? "is" : "would be read as part of", input.role),
                 .hint = "choose another path for the output"});
  }
  protect(path, "another output of this run");
}

}  // namespace limno
