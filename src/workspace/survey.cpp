#include "workspace/survey.h"

#include <algorithm>

#include "base/confinement.h"
#include "io/find_files.h"
#include "io/loans.h"
#include "io/location.h"
#include "workspace/file_marks.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_scheme = "file://";

// A table in memory is like one: it has no files, and is read whole.
bool is_database(const SourceSpec& spec) {
  return is_lent(spec.location) || (is_url(spec.location) && spec.location.starts_with("postgres"));
}
bool is_local(const SourceSpec& spec) {
  return !is_lent(spec.location) && (!is_url(spec.location) || spec.location.starts_with(file_scheme));
}

// A folder may be emptied, but a missing one is likelier a mistake than a wish to delete all its rows.
bool is_in_a_folder_that_exists(const SourceSpec& spec) {
  if (!is_local(spec)) return false;
  std::string location = spec.location.substr(spec.location.starts_with(file_scheme) ? file_scheme.size() : 0);
  if (const std::size_t wildcard = location.find_first_of("*?[{"); wildcard != std::string::npos)
    location = location.substr(0, location.rfind('/', wildcard) + 1) + '.';
  std::error_code error;
  return fs::is_directory(spec.base / location, error);
}

std::vector<FileEntry> list_files(const SourceSpec& spec, std::vector<SourceNote>& notes, const Context& context) {
  try {
    return find_files(ReadRequest(spec, {}, context), notes);
  } catch (const Error& error) {
    if (error.diagnostic().code != "missing-file" || !is_in_a_folder_that_exists(spec)) throw;
    notes.push_back({Severity::warn, error.what()});
    return {};
  }
}

const LedgerFile* find_entry(const Ledger& ledger, const std::string& name) {
  const auto found = std::ranges::lower_bound(ledger.files, name, {}, &LedgerFile::name);
  return found != ledger.files.end() && found->name == name ? &*found : nullptr;
}

void examine(Survey::File& file, LedgerFile& now, const SourceSpec& spec, const Context& context) {
  const LedgerFile* const before = file.before;
  file.state = before != nullptr ? FileState::rewritten : FileState::added;
  if (!is_local(spec)) return;
  const fs::path path = spec.base / now.name;
  now.settled = !is_freshly_written(path);
  now.stamp = stamp_of(path);
  if (now.stamp.empty()) return;
  if (before != nullptr && before->settled && before->stamp == now.stamp) {
    now.size = before->size;
    now.hash = before->hash;
    file.state = FileState::same;
    return;
  }
  const FilePtr bytes = file.entry.open();
  const ContentHashes hashes = hash_content(*bytes, before != nullptr ? before->size : 0, context);
  now.size = bytes->size();
  now.hash = hashes.whole;
  if (before == nullptr || before->hash.empty()) return;
  if (before->hash == hashes.whole) file.state = FileState::same;
  if (before->hash == hashes.start) file.state = FileState::appended;
}

bool is_pipe(const SourceSpec& spec) {
  std::error_code error;
  return spec.location == "-" || spec.location.starts_with("/dev/fd/") || spec.location == "/dev/stdin" ||
         (is_local(spec) && is_allowed(spec.base / spec.location) && fs::is_other(spec.base / spec.location, error));
}

}  // namespace

bool Survey::finds_no_change() const {
  return !is_database && removed.empty() &&
         std::ranges::all_of(files, [](const File& file) { return file.state == FileState::same; });
}

void Survey::forget_what_changed_since(const SourceSpec& spec) {
  for (LedgerFile& file : ledger.files) {
    if (file.stamp.empty() || stamp_of(spec.base / file.name) == file.stamp) continue;
    file.settled = false;
    file.hash.clear();
  }
}

Survey survey_files(const SourceSpec& spec, const Ledger& before, const Context& context) {
  Survey survey{.ledger = {.read_once = is_pipe(spec)}, .is_database = is_database(spec)};
  if (survey.ledger.read_once && !before.read_once && !before.files.empty()) {
    throw Error({.code = "bad-option",
                 .message = "sync cannot read " + spec.name + " from a pipe",
                 .hint = "give a file, or apply the rows with `limno update`"});
  }
  if (survey.ledger.read_once) return survey;
  require_allowed_source(spec);
  if (!survey.is_database) {
    for (FileEntry& entry : list_files(spec, survey.notes, context)) {
      survey.ledger.files.push_back({.name = entry.name});
      const LedgerFile* const known = find_entry(before, entry.name);
      survey.files.push_back({.entry = std::move(entry), .before = known});
    }
  }
  const auto examine_one = [&](std::size_t i, unsigned) {
    examine(survey.files[i], survey.ledger.files[i], spec, context);
  };
  if (survey.files.size() == 1) {
    examine_one(0, 0);
  } else {
    parallel_for(context, survey.files.size(), examine_one);
  }
  for (const LedgerFile& file : before.files) {
    if (find_entry(survey.ledger, file.name) == nullptr) survey.removed.push_back(&file);
  }
  return survey;
}

std::optional<std::string> first_restamped_file(const SourceSpec& spec, const Ledger& before) {
  if (!is_local(spec) || spec.location.empty() || !is_allowed(spec.base / spec.location)) return std::nullopt;
  for (const LedgerFile& file : before.files) {
    if (!file.stamp.empty() && stamp_of(spec.base / file.name) != file.stamp) return file.name;
  }
  try {
    const Context context;
    std::vector<SourceNote> notes;
    for (const FileEntry& entry : list_files(spec, notes, context)) {
      if (find_entry(before, entry.name) == nullptr) return entry.name;
    }
  } catch (const Error&) {
    return without_secrets(spec.location);
  }
  return std::nullopt;
}

}  // namespace limno
