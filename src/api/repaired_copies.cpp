#include "api/repaired_copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "api/list_suspects.h"
#include "api/rows_builder.h"
#include "api/written_copies.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/table_writer.h"

namespace limno {
namespace {

namespace fs = std::filesystem;

std::vector<OutputColumn> change_columns() {
  constexpr Type text{Kind::text}, integer{Kind::integer};
  return {{"source", text}, {"file", text}, {"row", integer}, {"line", integer},
          {"column", text}, {"old", text},  {"new", text},    {"reason", text}};
}

// A triple is given whole, since a row number says little about it. What is removed has no new value.
void add_line(RowsBuilder& rows, ShownSuspect old, const rewrite::Edit& edit, const std::string& reason) {
  std::string before = old.cell ? old.cell->spelling : statement_text(old.triple), after = edit.text;
  if (edit.column && !old.triple.empty()) {
    old.triple[object_column] = edit.text;
    after = statement_text(old.triple);
  }
  const auto cell = [](const std::string& text) { return text.empty() ? Value::null() : Value::of_text(text); };
  const RowPlace& place = old.place;
  rows.add({cell(place.source), cell(place.file), Value::integer(place.row),
            place.line ? Value::integer(*place.line) : Value::null(), cell(old.cell ? old.cell->column : ""),
            cell(before), cell(after), cell(reason)});
}

// In the order of the rows. Returns how many were made.
std::uint64_t list_changes(TableWriter& writer, const Table& table, std::span<const rewrite::Edit> edits,
                           std::span<const std::string> reasons, const Context& context, RepairReport& report) {
  std::vector<std::size_t> order(edits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return std::pair(edits[i].row, edits[i].column); });
  std::uint64_t made = 0;
  for (std::size_t begin = 0; begin < order.size(); begin += morsel_rows) {
    context.check_cancelled();
    RowsBuilder rows(change_columns());
    for (const std::size_t i : std::span(order).subspan(begin, std::min(morsel_rows, order.size() - begin))) {
      const rewrite::Edit& edit = edits[i];
      ShownSuspect old =
          show_suspect({.cell = {.row = edit.row, .column = edit.column.value_or(blame::whole_row)}}, table);
      if (edit.refusal.empty()) {
        add_line(rows, std::move(old), edit, reasons[i]);
        ++made;
      } else {
        report.skipped.push_back({old.place, old.cell ? old.cell->column : "", edit.refusal});
      }
    }
    writer.write(std::move(rows).finish());
  }
  return made;
}

std::string conversion_note(const LoadedSource& source, const fs::path& path, const std::string& cause) {
  std::string note = fmt::format("{} was written as {}: {}", source.name, path.string(), cause);
  if (const std::size_t broken = source.source.broken.size(); broken > 0) {
    note += fmt::format("; it lacks the {} that could not be read", counted(broken, "row"));
  }
  return note;
}

// A link in a source's folder may lead to where a copy would go.
void protect_links(FileGuard& guard, const SourceSpec& spec, const Table& table) {
  for (const Origins::File& file : table.origins.files()) {
    std::error_code ignored;
    const fs::path path = spec.base / file.name;
    if (fs::is_symlink(path, ignored)) guard.protect(path, "the data of " + spec.name);
  }
}

// Before anything is made there.
fs::path vetted(const fs::path& folder, FileGuard guard) {
  guard.claim(table_in_folder(folder, changes_file));
  return folder;
}

}  // namespace

bool add_change(blame::Suspect suspect, const LoadedRules& loaded, std::span<SourceChanges> changes) {
  const TablePtr& table = loaded.tables[suspect.cell.relation];
  const auto source =
      std::ranges::find(loaded.sources, table, [](const LoadedSource& one) { return one.source.table; });
  if (source == loaded.sources.end() || !(suspect.remove || suspect.suggestion)) return false;
  rewrite::Edit edit{.row = suspect.cell.row};
  if (!suspect.remove) {
    edit.column = table->graph ? object_column : suspect.cell.column;
    edit.text = *std::move(suspect.suggestion);
  }
  SourceChanges& own = changes[source - loaded.sources.begin()];
  own.edits.push_back(std::move(edit));
  own.reasons.push_back(std::move(suspect.reason));
  return true;
}

RepairedCopies::RepairedCopies(const fs::path& folder, FileGuard guard, const Context& context)
    : path_(vetted(folder, guard)), guard_(std::move(guard)), folder_(folder, context) {}

void RepairedCopies::write(RulesFile& file, const LoadedRules& loaded, std::span<SourceChanges> changes,
                           RepairReport& report) {
  const Context& context = folder_.context();
  const fs::path list = table_in_folder(folder_.draft(), changes_file);
  std::vector<SourceSpec*> specs;
  std::vector<rewrite::EditedSource> sources;
  for (const LoadedSource& source : loaded.sources) {
    const auto name_of = [](const SourceNeed& need) { return need.spec.name; };
    SourceSpec& spec = *specs.emplace_back(&std::ranges::find(file.sources, source.name, name_of)->spec);
    protect_links(guard_, spec, *source.source.table);
    SourceChanges& own = changes[sources.size()];
    sources.push_back({spec, source.source, own.edits, own.new_rows, own.conversion});
  }
  const std::vector<rewrite::SourceCopy> copies =
      rewrite::write_copies(sources, folder_.draft(), list.filename(), context);

  const auto writer = open_table_writer(list, change_columns(), CellStyle::spreadsheet, context);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const rewrite::SourceCopy& copy = copies[i];
    const LoadedSource& source = loaded.sources[i];
    const Table& table = *source.source.table;
    claim(copy, report);
    const MadeChanges& earlier = changes[i].made;
    const std::uint64_t made_earlier =
        earlier.former ? list_changes(*writer, *earlier.former, earlier.edits, earlier.reasons, context, report) : 0;
    const std::uint64_t made = list_changes(*writer, table, changes[i].edits, changes[i].reasons, context, report);
    report.changes += made_earlier + made;
    report.copies.push_back({source.name, path_ / copy.path, made_earlier + made, copy.conversion});
    if (!copy.conversion.empty()) report.remarks.push_back(conversion_note(source, path_ / copy.path, copy.conversion));
    for (const std::string& loss : copy.losses)
      report.remarks.push_back(fmt::format("the copy of {} {}", source.name, printable(loss)));
    if (changes[i].new_rows > 0) {
      report.remarks.push_back(fmt::format("the copy of {} ends with {}, which {} does not list", source.name,
                                           counted(changes[i].new_rows, "inserted row"), changes_file));
    }
    if (earlier.new_rows > 0) {
      report.remarks.push_back(fmt::format("the copy of {} has {}, which {} does not list", source.name,
                                           counted(earlier.new_rows, "inserted row"), changes_file));
    }

    const auto removes = [](const rewrite::Edit& edit) { return !edit.column && edit.refusal.empty(); };
    const std::size_t kept = table.rows - std::ranges::count_if(changes[i].edits, removes);
    // A changed triple may become one that the graph has already.
    rows_.emplace_back(table.graph ? table.rows - made : kept, kept);
    *specs[i] = copy.spec;
    if (copy.table) tables_.push_back(copy.table);
  }
  writer->commit();
  files_.emplace_back(changes_file);
}

void RepairedCopies::claim(const rewrite::SourceCopy& copy, RepairReport& report) {
  std::set<fs::path> own;
  for (const fs::path& file : copy.files) {
    // The copies' names differ, so the guard need not remember them.
    FileGuard(guard_).claim(path_ / file);
    own.insert(path_ / file);
    files_.push_back(file);
  }
  if (is_lent(path_)) return;
  std::error_code error;
  for (fs::recursive_directory_iterator at(path_ / copy.path, error); !error && at != end(at); at.increment(error)) {
    if (at->is_directory(error) || own.contains(at->path())) continue;
    report.remarks.push_back(fmt::format("{} also holds other files, such as {}, which were left there and not checked",
                                         (path_ / copy.path).string(), at->path().filename().string()));
    return;
  }
}

void RepairedCopies::verify(const LoadedRules& copies) const {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const std::size_t rows = copies.sources[i].source.table->rows;
    if (rows >= rows_[i].first && rows <= rows_[i].second) continue;
    throw Error({.code = "bad-copy",
                 .message = fmt::format("the copy of {} reads as {} and should have {}, so nothing was written",
                                        copies.sources[i].name, counted(rows, "row"), with_commas(rows_[i].second)),
                 .hint = "see that nothing is writing to the source, and state its `delimiter`, `quote` and `header`"});
  }
}

void RepairedCopies::commit(RepairReport& report) {
  if (!is_lent(path_)) {
    note_written_copies(folder_.draft(), files_, path_, folder_.context());
    files_.emplace_back(written_copies_file);
  }
  folder_.commit(files_);
  report.changes_file = table_in_folder(path_, changes_file);
}

}  // namespace limno
