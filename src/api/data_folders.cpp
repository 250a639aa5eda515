#include "api/data_folders.h"

#include <algorithm>

#include "api/data_names.h"
#include "api/written_copies.h"
#include "base/confinement.h"
#include "io/find_files.h"
#include "io/loans.h"
#include "io/location.h"

namespace limno {
namespace {

namespace fs = std::filesystem;
using FolderEntries = std::vector<fs::path>;

std::string folded_stem(const std::string& location) { return fold_name(name_of({.location = location})); }

void list_data(const fs::path& folder, bool of_repair, FolderEntries& entries) {
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    const std::string name = at->path().filename().string();
    if (is_hidden(name) || !is_allowed(at->path())) continue;
    std::error_code ignored;
    if (!at->is_directory(ignored)) {
      if (likelihood_of(name) != Likelihood::unlikely) entries.push_back(at->path());
    } else if (of_repair && !at->is_symlink(ignored) && !hive_partitions(name + '/').empty()) {
      list_data(at->path(), of_repair, entries);
    } else {
      entries.push_back(at->path());
    }
  }
}

class FolderMatcher {
 public:
  FolderMatcher(FolderEntries entries, std::span<const SourceNeed> sources)
      : entries_(std::move(entries)), sources_(sources) {}

  // The name of its file says most, since `repair` keeps it.
  FolderEntries entries_for(const SourceSpec& source) const {
    FolderEntries found = where([&](const fs::path& entry) { return has_file_name(source, entry); });
    if (found.empty()) found = unclaimed(fold_name(source.name));
    if (found.empty() && is_told_by_path(source)) found = unclaimed(folded_stem(source.location));
    return found;
  }

 private:
  template <typename Test>
  FolderEntries where(Test test) const {
    FolderEntries found;
    std::ranges::copy_if(entries_, std::back_inserter(found), test);
    return found;
  }

  // Not so for a/data.csv beside b/data.csv.
  bool is_told_by_path(const SourceSpec& source) const {
    if (source.location.empty()) return false;
    const fs::path file = fs::path(source.location).filename();
    const bool is_plain = !file.empty() && file.string().find_first_of("*?[") == std::string::npos;
    return std::ranges::none_of(sources_, [&](const SourceNeed& other) {
      const std::string& location = other.spec.location;
      if (location.empty() || location == source.location) return false;
      return is_plain ? fs::path(location).filename() == file : folded_stem(location) == folded_stem(source.location);
    });
  }

  bool has_file_name(const SourceSpec& source, const fs::path& entry) const {
    return entry.filename() == fs::path(source.location).filename() && is_told_by_path(source);
  }

  FolderEntries unclaimed(const std::string& stem) const {
    return where([&](const fs::path& entry) {
      const auto claims = [&](const SourceNeed& other) { return has_file_name(other.spec, entry); };
      return folded_stem(entry.string()) == stem && std::ranges::none_of(sources_, claims);
    });
  }

  FolderEntries entries_;
  std::span<const SourceNeed> sources_;
};

}  // namespace

bool is_repair_folder(const fs::path& folder) {
  const fs::path mark = folder / written_copies_file;
  std::error_code ignored;
  return !is_lent(folder) && is_allowed(mark) && fs::is_regular_file(mark, ignored);
}

std::vector<Data> data_in_folder(const Data& data, std::span<const SourceNeed> sources) {
  const fs::path folder = data.location;
  std::error_code ignored;
  if (is_lent(folder) || is_url(data.location) || !is_allowed(folder) || !fs::is_directory(folder, ignored)) return {};
  const bool of_repair = is_repair_folder(folder);
  if (!data.name.empty() && !of_repair) return {};

  FolderEntries entries;
  list_data(folder, of_repair, entries);
  if (of_repair) std::erase(entries, folder / changes_file);
  std::ranges::sort(entries);
  const FolderMatcher matcher(entries, sources);
  const std::string own = fold_name(name_of(data));
  std::vector<Data> found;
  const SourceNeed* namesake = nullptr;
  std::size_t matched = 0;
  for (const SourceNeed& source : sources) {
    const bool is_namesake = fold_name(source.spec.name) == own;
    if (is_namesake) namesake = &source;
    if (!data.name.empty() && !is_namesake) continue;
    const FolderEntries its = matcher.entries_for(source.spec);
    for (const fs::path& entry : its) found.push_back({source.spec.name, entry.string()});
    matched += its.empty() ? 0 : 1;
  }
  // orders/orders.csv may be just one part of the source orders.
  if (namesake != nullptr && !of_repair && matched < 2) return {};
  // A copy has the name of the file that was repaired, which the rules may never have heard of.
  const SourceNeed* const only = data.name.empty() && sources.size() == 1 ? sources.data() : namesake;
  if (of_repair && found.empty() && entries.size() == 1 && only != nullptr) {
    found.push_back({only->spec.name, entries.front().string()});
  }
  return found;
}

std::optional<ReadOptions> options_for_copy(const std::string& location, const SourceSpec& original) {
  const ReadOptions& old = original.options;
  const bool has_layout = old.format || old.delimiter || old.quote || old.escape || old.encoding || old.sheet ||
                          old.skip || old.header || old.table || old.query || old.extract || old.as_graph;
  const std::string extension = data_extension(location);
  const bool is_graph = extension == "nt" || extension == "nq";
  if (!has_layout || original.location.empty() || !(is_graph || extension == "csv")) return std::nullopt;
  const bool same_format = extension == data_extension(original.location) && !old.extract && !old.as_graph;
  if (same_format || is_url(location) || !is_repair_folder(fs::path(location).parent_path())) return std::nullopt;
  if (is_graph) return ReadOptions{.separate_graphs = old.separate_graphs};
  ReadOptions options = old.of_cells();
  options.header = 1;
  return options;
}

}  // namespace limno
