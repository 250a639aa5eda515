#include "api/place_resolver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "workspace/widen.h"

namespace limno {
namespace {

[[noreturn]] void refuse_place(std::string code, std::string_view message, std::string_view hint) {
  throw Error({.code = std::move(code), .message = printable(message), .hint = printable(hint)});
}

// Reports shorten long paths, and name them from the folder in which they were made.
bool ends_as_path(std::string_view whole, std::string_view end) {
  while (end.starts_with("./") || end.starts_with("../")) end.remove_prefix(end.find('/') + 1);
  return whole.ends_with(end) && (whole.size() == end.size() || whole[whole.size() - end.size() - 1] == '/');
}

}  // namespace

const Table& PlaceResolver::origins_of(const Workspace::Source& source) {
  if (!tables_.contains(source.relation))
    tables_.emplace(source.relation, workspace_.rows(source.relation).all({}, context_));
  return tables_.at(source.relation);
}

std::vector<PlaceResolver::FileRows> PlaceResolver::files_of(const Workspace::Source& source) {
  const Table& table = origins_of(source);
  const std::vector<Origins::File>& files = table.origins.files();
  std::vector<FileRows> all;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto end = static_cast<RowId>(i + 1 < files.size() ? files[i + 1].first_row : table.rows);
    if (files[i].first_row < end) all.push_back({&source, &table.origins, &files[i].name, files[i].first_row, end});
  }
  return all;
}

std::vector<PlaceResolver::FileRows> PlaceResolver::files_named(const std::string& name) {
  std::vector<FileRows> exact, alike;
  for (const Workspace::Source& source : workspace_.sources()) {
    for (const FileRows& file : files_of(source)) {
      const std::string& own = *file.name;
      if (own.empty()) continue;
      if (own == name) exact.push_back(file);
      if (ends_as_path(own, name) || ends_as_path(name, own)) alike.push_back(file);
    }
  }
  return exact.empty() ? alike : exact;
}

PlaceResolver::Row PlaceResolver::find_in_source(const Workspace::Source& source, const TypedPlace& place) {
  if (place.is_row) return {source.name, place.number};
  std::vector<FileRows> files = files_of(source);
  std::erase_if(
      files, [](const FileRows& file) { return !file.origins->line(file.begin) && !file.origins->line(file.end - 1); });
  if (files.empty()) return {source.name, place.number};
  // Lines that are of no named file are printed with their source.
  if (files.front().name->empty()) return find_in_files(files, place);
  const bool one_file = *files.front().name == *files.back().name;
  refuse_place("unclear-place", fmt::format("{}:{} could be a line or a row", source.name, place.number),
               fmt::format("write {0}:{1} for the line, as `limno suspects` prints it, or {2}#{1} for the row",
                           one_file ? *files.front().name : "FILE", place.number, source.name));
}

std::span<const RowId> PlaceResolver::rows_at(const FileRows& file, const TypedPlace& place) {
  const auto typed_number = [&](RowId row) -> std::uint64_t {
    const std::uint64_t number = std::uint64_t{file.origins->number(row)} + 1;
    return place.is_row ? number : file.origins->line(row).value_or(number);
  };
  std::vector<RowId>& rows = sorted_rows_[std::make_tuple(file.source->relation, file.begin, place.is_row)];
  if (rows.empty()) {
    rows.resize(file.end - file.begin);
    std::iota(rows.begin(), rows.end(), file.begin);
    // They mostly are in order, but a sync can move a row's line.
    if (!std::ranges::is_sorted(rows, {}, typed_number)) std::ranges::stable_sort(rows, {}, typed_number);
  }
  const auto found = std::ranges::equal_range(rows, place.number, {}, typed_number);
  return {found.begin(), found.end()};
}

PlaceResolver::Row PlaceResolver::find_in_files(std::span<const FileRows> files, const TypedPlace& place) {
  constexpr std::size_t most_named = 3;
  std::vector<Row> found;
  for (const FileRows& file : files) {
    for (const RowId row : rows_at(file, place)) {
      if (found.size() > most_named) break;
      found.push_back({file.source->name, std::uint64_t{file.origins->number(row)} + 1});
    }
  }
  if (found.size() == 1) return found.front();
  const std::string typed = fmt::format("{}{}{}", place.name, place.is_row ? '#' : ':', place.number);
  if (found.empty()) {
    refuse_place("unknown-row", "no row of the workspace starts at " + typed,
                 "take the place from `limno suspects DIR`; if the file has changed, run `limno sync DIR` first");
  }
  std::vector<std::string> names;
  for (const Row& row : found) names.push_back(fmt::format("{}#{}", row.source, row.number));
  if (names.size() > most_named) names.back() = "…";
  refuse_place("unclear-place", fmt::format("{} could be several rows: {}", typed, fmt::join(names, ", ")),
               R"(write SOURCE#ROW, with the "source" and "row" of `limno suspects DIR --format json`)");
}

PlaceResolver::Row PlaceResolver::find(const TypedPlace& place) {
  if (const Workspace::Source* const source = find_source(workspace_, place.name))
    return find_in_source(*source, place);
  if (place.name.empty()) return {place.name, place.number};
  if (const std::vector<FileRows> files = files_named(place.name); !files.empty()) return find_in_files(files, place);
  std::vector<std::string> names;
  for (const Workspace::Source& source : workspace_.sources()) names.push_back(source.name);
  refuse_place("unknown-source", fmt::format("the workspace has no file or source '{}'", place.name),
               fmt::format("write FILE:LINE as `limno suspects` prints it, or SOURCE#ROW; its sources are: {}",
                           fmt::join(names, ", ")));
}

}  // namespace limno
