#include "io/rewrite/copy_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/find_files.h"
#include "io/formats.h"
#include "io/rewrite/file_job.h"
#include "table/ascii.h"

namespace limno::rewrite {
namespace {

namespace fs = std::filesystem;

fs::path partition_folders(const fs::path& folder) {
  fs::path kept;
  for (const fs::path& step : folder) {
    if (!hive_partitions(step.native() + '/').empty()) kept /= step;
  }
  return kept;
}

std::string top_name(const fs::path& path) { return ascii_lower(path.begin()->native()); }

}  // namespace

Placement place_files(const ReadRequest& request, std::span<const FileEntry> files) {
  const std::optional<RemoteFiles> remote = open_remote_files(request);
  std::string_view location = request.spec.location;
  if (remote) location = remote->path;
  ascii::consume(location, "file://");
  if (files.size() == 1 && files[0].name == location) {
    const fs::path file(location);
    const fs::path root = partition_folders(file.parent_path()) / file.filename();
    return {.root = root, .files = {root}};
  }

  while (location.size() > 1 && location.ends_with('/')) location.remove_suffix(1);
  const bool is_folder = files[0].name.starts_with(std::string(location) + '/');
  const std::size_t cut = is_folder ? location.size() + 1 : location.rfind('/', location.find_first_of("*?[")) + 1;
  const fs::path folder(location.substr(0, std::max<std::size_t>(cut, 1) - 1));
  const std::string name = folder.filename();
  const bool named = !name.empty() && name != "." && name != "..";
  Placement placement{.root = partition_folders(folder.parent_path()) / (named ? name : safe_name(request.spec.name)),
                      .pattern = is_folder ? "" : std::string(location.substr(cut))};
  for (const FileEntry& file : files) {
    const fs::path below = fs::path(file.name.substr(std::min(cut, file.name.size()))).relative_path();
    if (!below.has_filename() || std::ranges::count(below, "..") > 0) {
      throw NotRewritable(file.name + " cannot be the name of a local file");
    }
    placement.files.push_back(placement.root / below);
  }
  return placement;
}

std::string safe_name(std::string name) {
  constexpr std::string_view unsafe = R"(/\=*?[.)";
  std::ranges::replace_if(
      name, [&](char c) { return (c >= 0 && c < ' ') || unsafe.find(c) != std::string_view::npos; }, '_');
  return name.empty() ? "_" : name;
}

void TopNames::expect(const fs::path& path) { ++claims_[top_name(path)]; }

void TopNames::give_up(const fs::path& path) { claims_.erase(top_name(path)); }

fs::path TopNames::folder_for(const fs::path& path, const std::string& source) {
  if (claims_[top_name(path)] == 1) return {};
  const std::string stem = safe_name(source);
  std::string folder = stem;
  for (std::size_t number = 2; claims_.contains(ascii_lower(folder)); ++number) {
    folder = fmt::format("{}_{}", stem, number);
  }
  expect(folder);
  return folder;
}

}  // namespace limno::rewrite
