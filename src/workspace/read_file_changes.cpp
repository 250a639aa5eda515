#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/file_pieces.h"
#include "io/loans.h"
#include "workspace/sync_source.h"

namespace limno {
namespace {

bool is_flawed(std::span<const SourceNote> notes) {
  // The workspace keeps the notes on misfits up to date itself.
  return std::ranges::any_of(
      notes, [](const SourceNote& note) { return note.severity != Severity::note && !is_of_misfits(note); });
}

std::string summarise(const Survey& survey, const SourceSpec& spec) {
  if (is_lent(spec.location)) return spec.location + " was read again";
  if (survey.is_database) return "the database was read again";
  std::array<std::vector<std::string_view>, 4> names;  // as FileState, with the removed in place of the same
  for (const Survey::File& file : survey.files) {
    if (file.state != FileState::same) names.at(static_cast<std::size_t>(file.state)).push_back(file.entry.name);
  }
  for (const LedgerFile* file : survey.removed) names[0].push_back(file->name);
  constexpr std::array<std::string_view, 4> verbs = {"went", "came", "grew", "was read again"};
  std::string text;
  for (const std::size_t state : {1, 2, 3, 0}) {
    const std::vector<std::string_view>& own = names.at(state);
    if (own.empty()) continue;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", own[0]);
    if (own.size() > 1) text += " and " + counted(own.size() - 1, "other file");
    text += fmt::format(" {}", own.size() > 1 && state == 3 ? "were read again" : verbs.at(state));
  }
  return text;
}

class ChangeReader {
 public:
  ChangeReader(const Workspace& workspace, const SourceSpec& spec, const Context& context)
      : spec_(spec),
        frozen_(workspace.definition().sources.at(spec.name)),
        context_(context),
        before_(load_ledger(workspace.store(), spec.name)),
        survey_(survey_files(spec, before_, context)) {}

  FileChanges run() && {
    if (survey_.ledger.read_once) return {.source = spec_.name, .ledger = before_};
    FileChanges changes{.source = spec_.name, .summary = summarise(survey_, spec_)};
    if (!survey_.finds_no_change()) read(changes);
    survey_.forget_what_changed_since(spec_);
    changes.ledger = std::move(survey_.ledger);
    for (std::size_t i = 0; i < survey_.files.size(); ++i) {
      const Survey::File& file = survey_.files[i];
      if (file.before == nullptr) continue;
      if (changes.read_all || file.state == FileState::rewritten) {
        append_numbers(changes.replaced, file.before->rows);
      } else {
        changes.ledger.files[i].rows = file.before->rows;
      }
    }
    for (const LedgerFile* file : survey_.removed) append_numbers(changes.replaced, file->rows);
    return changes;
  }

 private:
  bool has(FileState state) const { return std::ranges::count(survey_.files, state, &Survey::File::state) > 0; }

  bool must_read_all() const {
    if (survey_.is_database || spec_.options.as_graph) return true;
    const bool loses_rows = !survey_.removed.empty() || has(FileState::rewritten);
    // A triple is filed under the first file that has it, and notes do not say which file they are of.
    if (loses_rows && (frozen_.graph || is_flawed(frozen_.notes))) return true;
    // A broken row, such as one with an open quote, may go on in the tail.
    if (has(FileState::appended) && frozen_.bad_rows > 0) return true;
    return !has(FileState::same) && !has(FileState::appended);
  }

  void read(FileChanges& changes) {
    if (!must_read_all() && read_some(changes)) return;
    changes.read_all = true;
    const bool has_files = survey_.is_database || !survey_.files.empty();
    changes.read = has_files ? read_source(spec_, {.all = true}, context_) : Source{.notes = survey_.notes};
  }

  // False if it takes whole files to tell what the tails mean.
  bool read_some(FileChanges& changes) {
    std::vector<FilePiece> pieces;
    for (Survey::File& file : survey_.files) {
      if (file.state == FileState::same) continue;
      std::optional<FilePiece> tail;
      if (file.state == FileState::appended)
        tail = tail_of(file.entry.name, file.entry.open(), file.before->size, spec_, context_);
      if (file.state == FileState::appended && !tail) file.state = FileState::rewritten;
      pieces.push_back(tail.value_or(FilePiece{file.entry}));
    }
    if (must_read_all()) return false;
    if (pieces.empty()) return true;
    try {
      changes.read = read_pieces(spec_, pieces, context_);
    } catch (const Error&) {
      return false;
    }
    const Reading& found = *changes.read.reading;
    if (found.graph.has_value() != frozen_.graph.has_value()) return false;
    if (!has(FileState::appended)) return true;
    const auto reads_as_before = [&](const Survey::File& file) {
      if (file.state != FileState::appended) return true;
      const FileReading& now = *found.file(file.entry.name);
      const FileReading& then = *spec_.reading->file(file.entry.name);
      return now.format == then.format && now.encoding == then.encoding;
    };
    const auto is_of_turtle = [](const SourceNote& note) { return note.text.find("read as T") != std::string::npos; };
    return changes.read.broken.empty() && !is_flawed(changes.read.notes) &&
           std::ranges::none_of(changes.read.notes, is_of_turtle) &&
           std::ranges::all_of(survey_.files, reads_as_before);
  }

  const SourceSpec& spec_;
  const FrozenSource& frozen_;
  const Context& context_;
  Ledger before_;
  Survey survey_;
};

}  // namespace

FileChanges read_file_changes(const Workspace& workspace, const SourceSpec& spec, const Context& context) {
  FileChanges changes = ChangeReader(workspace, spec, context).run();
  if (changes.read.table && (changes.read.table->graph != nullptr) != spec.reading->graph.has_value()) {
    throw Error(
        {.code = "mixed-source",
         .where = spec.where,
         .message = fmt::format("{} held {}, and no longer does", spec.name, spec.reading->graph ? "triples" : "rows"),
         .hint = "run `limno sync --retype`"});
  }
  return changes;
}

bool read_alike(const SourceSpec& a, const SourceSpec& b) {
  const auto plain_options = [](const ReadOptions& o) {
    return std::tie(o.format, o.delimiter, o.quote, o.escape, o.encoding, o.sheet, o.skip, o.header, o.trim, o.decimal,
                    o.dates, o.timezone, o.warn_of_bad_rows, o.strict, o.table, o.query, o.as_graph, o.base, o.extract,
                    o.separate_graphs);
  };
  const auto type = [](const DeclaredType& one) { return std::tie(one.column, one.kind, one.format); };
  const auto marker = [](const NullMarker& one) { return std::tie(one.column, one.text); };
  const ReadOptions& x = a.options;
  const ReadOptions& y = b.options;
  return a.column_names == b.column_names && plain_options(x) == plain_options(y) &&
         std::ranges::equal(x.types, y.types, {}, type, type) &&
         std::ranges::equal(x.nulls, y.nulls, {}, marker, marker) &&
         (!x.as_graph || std::ranges::equal(x.subject_key, y.subject_key, {}, &KeyField::name, &KeyField::name));
}

}  // namespace limno
