#include "io/find_files.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include "base/confinement.h"
#include "base/text.h"
#include "io/encoding.h"
#include "io/formats.h"
#include "io/loans.h"
#include "io/local_file.h"
#include "io/location.h"

namespace limno {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

Names split_path(std::string_view path) {
  Names names;
  while (!path.empty()) {
    const std::size_t end = std::min(path.find('/'), path.size());
    if (end > 0) names.emplace_back(path.substr(0, end));
    path.remove_prefix(std::min(end + 1, path.size()));
  }
  return names;
}

// What follows the last folder of a location that has no wildcard. A folder that matches stands for all that is in it.
class Pattern {
 public:
  enum class Match : std::uint8_t { none, maybe_deeper, within, exact };

  explicit Pattern(std::string_view pattern) : names_(split_path(pattern)) {}

  Match match(std::string_view path) const { return match(names_, split_path(path)); }

 private:
  static Match match(std::span<const std::string> pattern, std::span<const std::string> path) {
    if (pattern.empty()) {
      if (path.empty()) return Match::exact;
      return std::ranges::any_of(path, is_hidden) ? Match::none : Match::within;
    }
    if (path.empty()) return Match::maybe_deeper;
    if (is_hidden(path[0]) && pattern[0][0] != path[0][0]) return Match::none;
    if (pattern[0] == "**") return std::max(match(pattern.subspan(1), path), match(pattern, path.subspan(1)));
    if (fnmatch(pattern[0].c_str(), path[0].c_str(), FNM_NOESCAPE) != 0) return Match::none;
    const Match rest = match(pattern.subspan(1), path.subspan(1));
    // A bare * says no more about a file than its folder does.
    return rest == Match::exact && pattern.size() == 1 && pattern[0] == "*" ? Match::within : rest;
  }

  Names names_;
};

// A location, cut at the last slash before its first wildcard.
struct Glob {
  std::string folder;  // empty, or ends in a slash
  std::string pattern;
};

Glob split_glob(const std::string& location) {
  const std::size_t wildcard = location.find_first_of("*?[");
  if (wildcard == std::string::npos) return {location.ends_with('/') ? location : location + '/', ""};
  const std::size_t cut = location.rfind('/', wildcard) + 1;
  return {location.substr(0, cut), location.substr(cut)};
}

struct Found {
  FileEntry entry;
  bool named = false;  // by the pattern, and not just as part of a folder
};

// Folders whose log, and not their listing, says which files make up the table.
class LoggedTables {
 public:
  void notice(std::string_view name) {
    const std::string path = '/' + std::string(name) + '/';
    for (const auto& [log, format] : {std::pair("/_delta_log/", "Delta Lake"), std::pair("/.hoodie/", "Hudi")}) {
      if (const std::size_t at = path.find(log); at != std::string::npos) formats_.emplace(name.substr(0, at), format);
    }
  }

  void warn_of(std::span<const FileEntry> files, std::vector<SourceNote>& notes) const {
    for (const auto& table : formats_) {
      const auto is_inside = [&](const FileEntry& file) { return file.name.starts_with(table.first); };
      if (std::ranges::none_of(files, is_inside)) continue;
      notes.push_back({Severity::warn,
                       fmt::format("{} is a {} table, and its log is not read, so rows that were deleted or replaced "
                                   "may be read too; export the table, or give it as a data frame",
                                   table.first.empty() ? "./" : table.first, table.second)});
    }
  }

 private:
  std::map<std::string, std::string_view> formats_;  // by folder
};

class LocalWalk {
 public:
  LocalWalk(const Glob& glob, const Context& context, LoggedTables& logged)
      : glob_(glob), pattern_(glob.pattern), context_(context), logged_(logged) {}

  std::vector<Found> run(const fs::path& root) && {
    visit(root, "");
    return std::move(found_);
  }

 private:
  void visit(const fs::path& folder, const std::string& prefix) {
    std::error_code error;
    // A link may lead back up.
    const auto [self, is_new] = ancestors_.insert(fs::weakly_canonical(folder, error));
    if (!is_new) return;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
      context_.check_cancelled();
      visit_entry(*at, prefix + at->path().filename().string());
    }
    if (error) {
      throw Error({.code = "unreadable-file",
                   .message = fmt::format("{}{}: cannot list the folder: {}", glob_.folder, prefix, error.message()),
                   .hint = "check that you may read it"});
    }
    ancestors_.erase(self);
  }

  void visit_entry(const fs::directory_entry& entry, const std::string& path) {
    const Pattern::Match match = pattern_.match(path);
    std::error_code error;
    if (match == Pattern::Match::none) {
      logged_.notice(glob_.folder + path);
      return;
    }
    if (entry.is_symlink(error)) require_allowed(entry.path());
    if (entry.is_directory(error)) {
      visit(entry.path(), path + '/');
    } else if (match != Pattern::Match::maybe_deeper && !entry.is_other(error)) {
      // A link that leads nowhere fails when it is opened.
      const std::uintmax_t size = entry.file_size(error);
      const std::string name = glob_.folder + path;
      const auto open = [file = entry.path().string(), name, &context = context_] {
        return open_local_file(file, name, context);
      };
      found_.push_back({{name, error ? 0 : size, open}, match == Pattern::Match::exact});
    }
  }

  const Glob& glob_;
  Pattern pattern_;
  const Context& context_;
  LoggedTables& logged_;
  std::set<fs::path> ancestors_;
  std::vector<Found> found_;
};

[[noreturn]] void refuse_missing(const SourceSpec& spec, std::string_view cause, std::string hint) {
  throw Error({.code = "missing-file",
               .where = spec.where,
               .message = fmt::format("{}: {}", without_secrets(spec.location), cause),
               .hint = std::move(hint)});
}

std::string hint_for_missing(const fs::path& path) {
  std::error_code error;
  const fs::path folder = fs::absolute(path, error).lexically_normal().parent_path();
  Names siblings;
  if (is_allowed(folder)) {
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
      siblings.push_back(at->path().filename().string());
    }
  }
  std::ranges::sort(siblings);
  std::string nearest = suggest_nearest(path.filename().string(), siblings);
  return nearest.empty() ? "check the path; in a rules file it starts from that file's folder" : nearest;
}

std::vector<Found> find_local(const SourceSpec& spec, const Context& context, LoggedTables& logged) {
  constexpr std::string_view file_scheme = "file://";
  const std::string location = spec.location.substr(spec.location.starts_with(file_scheme) ? file_scheme.size() : 0);
  if (location.empty() || is_url(location)) {
    refuse_missing(spec, "this kind of location cannot be read",
                   "give a path, or the URL of an object store or of PostgreSQL");
  }
  const fs::path path = spec.base / location;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::is_directory(status) && status.type() != fs::file_type::not_found) {
    return {{{location, 0, [path, location, &context] { return open_local_file(path, location, context); }}, true}};
  }
  const Glob glob =
      fs::is_directory(status) ? Glob{location.ends_with('/') ? location : location + '/', ""} : split_glob(location);
  if (glob.pattern.empty() && !fs::is_directory(status))
    refuse_missing(spec, "there is no such file or folder", hint_for_missing(path));
  const fs::path root = spec.base / glob.folder / ".";
  require_allowed(root, spec.where);
  return fs::is_directory(root, error) ? LocalWalk(glob, context, logged).run(root) : std::vector<Found>();
}

std::vector<Found> find_remote(const RemoteFiles& remote, LoggedTables& logged) {
  const Glob glob = split_glob(remote.path);
  const Pattern pattern(glob.pattern);
  std::vector<Found> found;
  for (FileEntry& entry : remote.list(glob.pattern.empty() ? remote.path : glob.folder)) {
    const Pattern::Match match = entry.name.starts_with(glob.folder)
                                     ? pattern.match(std::string_view(entry.name).substr(glob.folder.size()))
                                     : Pattern::Match::exact;
    if (match == Pattern::Match::none) logged.notice(entry.name);
    if (match >= Pattern::Match::within) found.push_back({std::move(entry), match == Pattern::Match::exact});
  }
  return found;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* const digits = text.data() + at + 1;
    const bool escape =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return is_utf8(decoded) ? decoded : printable(text);
}

}  // namespace

void require_allowed_source(const SourceSpec& spec) {
  if (is_lent(spec.location)) return;
  if (spec.location == "-") require_unconfined("standard input", spec.where);
  if (is_url(spec.location)) require_unconfined(without_secrets(spec.location), spec.where);
  require_allowed(spec.base / spec.location, spec.where);
}

std::vector<FileEntry> find_files(const ReadRequest& request, std::vector<SourceNote>& notes) {
  const SourceSpec& spec = request.spec;
  require_allowed_source(spec);
  if (is_lent(spec.location)) refuse_missing(spec, "a table in memory has no files", "give a path");
  if (spec.location == "-") {
    const std::string name = "standard input";
    return {{name, 0, [name, &context = request.context] { return open_standard_input(name, context); }}};
  }
  const std::optional<RemoteFiles> remote = open_remote_files(request);
  LoggedTables logged;
  std::vector<Found> found = remote ? find_remote(*remote, logged) : find_local(spec, request.context, logged);
  if (found.empty()) refuse_missing(spec, "no file is there", "check the path and any wildcards in it");
  std::ranges::sort(found, {}, [](const Found& file) -> const std::string& { return file.entry.name; });

  Likelihood best = Likelihood::unlikely;
  for (const Found& file : found) best = std::max(best, likelihood_of(file.entry.name));
  std::vector<FileEntry> files;
  Names left_out;
  for (Found& file : found) {
    if (file.named || likelihood_of(file.entry.name) == best) {
      files.push_back(std::move(file.entry));
    } else {
      left_out.push_back(std::move(file.entry.name));
    }
  }
  if (!left_out.empty()) {
    notes.push_back(
        {.text = fmt::format("left out {} not named like data, such as {}; a pattern such as *.dat chooses the files",
                             counted(left_out.size(), "file"), left_out[0])});
  }
  logged.warn_of(files, notes);
  return files;
}

FileEntry found_file(const ReadRequest& request, const std::string& name, std::uint64_t size) {
  if (const std::optional<RemoteFiles> remote = open_remote_files(request)) {
    for (FileEntry& entry : remote->list(name)) {
      if (entry.name == name) return std::move(entry);
    }
    refuse_missing(request.spec, name + " is gone", "run the job again when nothing writes there");
  }
  const auto open = [path = request.spec.base / name, name, &context = request.context] {
    return open_local_file(path, name, context);
  };
  return {name, size, open};
}

Likelihood likelihood_of(std::string_view file) {
  const std::string extension = data_extension(file);
  const auto claims = [&](const Format& format) { return std::ranges::count(format.extensions, extension) > 0; };
  if (is_delimited_text_extension(extension) || std::ranges::any_of(file_formats(), claims)) return Likelihood::sure;
  const std::string name = ascii_lower(file.substr(file.rfind('/') + 1));
  if (name.starts_with("readme") || name.starts_with("licen")) return Likelihood::unlikely;
  return extension.empty() || extension == "txt" || extension == "dat" ? Likelihood::possible : Likelihood::unlikely;
}

bool is_named_as_graph(std::string_view file) {
  const std::string extension = data_extension(file);
  return std::ranges::any_of(file_formats(), [&](const Format& format) {
    return format.read_graph != nullptr && std::ranges::count(format.extensions, extension) > 0;
  });
}

bool is_hidden(const std::string& name) {
  if (name.starts_with('_')) return name.find('=') == std::string::npos && likelihood_of(name) != Likelihood::sure;
  return name.starts_with('.') || name.starts_with("~$");
}

std::string data_extension(std::string_view file) {
  std::string name = ascii_lower(file.substr(file.rfind('/') + 1));
  for (const std::string_view suffix : {".gz", ".gzip", ".zst", ".zstd", ".bz2"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1);
}

bool is_delimited_text_extension(std::string_view extension) {
  return extension == "csv" || extension == "tsv" || extension == "tab" || extension == "psv" || extension == "tbl";
}

std::vector<std::pair<std::string, std::string>> hive_partitions(std::string_view file) {
  std::vector<std::pair<std::string, std::string>> partitions;
  for (const std::string& folder : split_path(file.substr(0, file.rfind('/') + 1))) {
    const std::size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    const std::string value = folder.substr(equals + 1);
    partitions.emplace_back(percent_decoded(folder.substr(0, equals)),
                            value == "__HIVE_DEFAULT_PARTITION__" ? "" : percent_decoded(value));
  }
  return partitions;
}

}  // namespace limno
