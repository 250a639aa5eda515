#include "lake/index/lake_contents.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/confinement.h"
#include "base/memory_budget.h"
#include "base/text.h"
#include "io/find_files.h"
#include "io/local_file.h"
#include "io/xlsx/workbook.h"

namespace limno::lake {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view holds_a_graph = "it holds a graph, which `limno tabulate` can turn into tables";

class LakeWalk {
 public:
  LakeWalk(const fs::path& index, const Context& context) : index_(fs::weakly_canonical(index)), context_(context) {}

  LakeListing run(const fs::path& lake) && {
    visit(lake, "");
    std::ranges::sort(listing_.files, {}, &StoredFile::path);
    return std::move(listing_);
  }

 private:
  void omit(std::string path, std::string_view reason) {
    listing_.omissions.push_back({std::move(path), std::string(reason)});
  }

  void visit(const fs::path& folder, const std::string& prefix) {
    std::error_code error;
    const auto [self, is_new] = ancestors_.insert(fs::weakly_canonical(folder, error));
    if (!is_new) return omit(prefix, "it is a link to a folder above it");
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
      context_.check_cancelled();
      visit_entry(*at, prefix);
    }
    ancestors_.erase(self);
    if (!error) return;
    if (!prefix.empty()) return omit(prefix, "cannot list the folder: " + error.message());
    throw Error({.code = "unreadable-file",
                 .message = fmt::format("{}: cannot list the folder: {}", folder.string(), error.message()),
                 .hint = "check that you may read it"});
  }

  void visit_entry(const fs::directory_entry& entry, const std::string& prefix) {
    const std::string name = entry.path().filename().string(), path = prefix + name;
    std::error_code error;
    if (!is_allowed(entry.path())) return omit(path, "it is not a file in the allowed folders");
    const bool is_folder = entry.is_directory(error);
    if (is_folder && fs::equivalent(entry.path(), index_, error)) return;
    if (is_hidden(name)) return omit(is_folder ? path + '/' : path, "it is hidden");
    if (is_folder) return visit(entry.path(), path + '/');
    if (is_named_as_graph(name)) return omit(path, holds_a_graph);
    if (likelihood_of(name) == Likelihood::unlikely) return omit(path, "it is not named like a table");
    const std::optional<FileStamp> stamp = glance_at(entry.path());
    if (!stamp) return omit(path, entry.exists(error) ? "it is not a regular file" : "it is a link that leads nowhere");
    listing_.files.push_back({path, *stamp});
  }

  fs::path index_;
  const Context& context_;
  std::set<fs::path> ancestors_;
  LakeListing listing_;
};

std::vector<std::string> table_paths(const fs::path& lake, const std::string& path, const Context& context) {
  const std::string lower = ascii_lower(path);
  if (!lower.ends_with(".xlsx") && !lower.ends_with(".xlsm")) return {path};
  const Input input(path, open_local_file(lake / path, path, context));
  if (!input.head(2).starts_with("PK")) return {path};
  const ReadOptions options;
  const Workbook workbook(input, options, context);
  if (workbook.sheets().size() <= 1) return {path};
  std::vector<std::string> paths;
  for (const Workbook::Sheet& sheet : workbook.sheets()) paths.push_back(path + '#' + sheet.name);
  return paths;
}

// Any other failure may be the machine's, and pass while the file stays the same.
bool blames_the_bytes(std::string_view code) {
  return code.starts_with("bad-") || code == "empty-file" || code == "unknown-format" || code == "limit";
}

void note_failure(StoredFile& file, const std::string& path, const Diagnostic& failure) {
  std::string_view reason = failure.message;
  if (reason.starts_with(file.path + ": ")) reason.remove_prefix(file.path.size() + 2);
  file.omissions.push_back({path, std::string(reason)});
  file.retry = file.retry || !blames_the_bytes(failure.code);
}

// Whether it succeeded.
bool try_reading(StoredFile& file, const std::string& path, const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    note_failure(file, path, error.diagnostic());
  } catch (const std::bad_alloc&) {
    note_failure(file, path, out_of_memory().diagnostic());
  } catch (const std::exception& error) {
    note_failure(file, path, {.message = error.what()});
  }
  return false;
}

std::optional<Omission> judge(const Source& source, const StoredFile& file, const std::string& path) {
  const Table& table = *source.table;
  if (table.graph) return Omission{path, std::string(holds_a_graph)};
  if (table.schema.empty()) return Omission{path, "it has no columns"};
  // Any text can be read as a table of one column.
  if (likelihood_of(file.path) != Likelihood::sure && (table.schema.size() == 1 || source.broken.size() > table.rows)) {
    return Omission{path, "neither its name nor its text is that of a table"};
  }
  if (source.broken.empty()) return std::nullopt;
  const BrokenRow& first = source.broken.front();
  return Omission{
      path,
      fmt::format("{} could not be read; line {}: {}", counted(source.broken.size(), "row"), first.line, first.cause),
      table.rows > 0};
}

}  // namespace

LakeListing list_lake(const fs::path& lake, const fs::path& index, const Context& context) {
  return LakeWalk(index, context).run(lake);
}

void read_tables(const fs::path& lake, StoredFile& file, const Context& context,
                 const std::function<void(const std::string& path, const Table& table)>& take) {
  std::vector<std::string> paths;
  try_reading(file, file.path, [&] {
    open_local_file(lake / file.path, file.path, context);  // so that a failure names it as the lake does
    // The stamp comes first: if the file changes while it is read, the next refresh sees that.
    file.stamp = stamp_file(lake / file.path, context);
    paths = table_paths(lake, file.path, context);
  });
  for (const std::string& path : paths) {
    Source source;
    if (!try_reading(file, path, [&] { source = read_lake_table(lake, path, context); })) continue;
    const std::optional<Omission> omission = judge(source, file, path);
    if (omission) file.omissions.push_back(*omission);
    if (!omission || omission->partial) take(path, *source.table);
  }
}

std::uint64_t unpacked_size(const StoredFile& file) {
  constexpr std::uint64_t usual_compression = 4;
  const std::string extension = ascii_lower(std::string_view(file.path).substr(file.path.rfind('.') + 1));
  const bool plain = is_delimited_text_extension(extension) || extension.starts_with("json") || extension == "xml";
  return file.stamp.size * (plain ? 1 : usual_compression);
}

}  // namespace limno::lake
