#include "api/workspace_copies.h"

#include <algorithm>
#include <array>
#include <set>

#include "io/reading.h"
#include "workspace/ledger.h"
#include "workspace/merge_rows.h"
#include "workspace/row_picks.h"
#include "workspace/survey.h"

namespace limno {
namespace {

// Why the files cannot be relied on, if they cannot.
std::string doubt_about(const Ledger& ledger, const SourceSpec& spec, const Context& context) {
  const Survey survey = survey_files(spec, ledger, context);
  if (ledger.read_once || survey.is_database) return "it is not read from a file";
  if (!survey.removed.empty()) return survey.removed.front()->name + " is gone";
  for (const Survey::File& file : survey.files) {
    if (file.state != FileState::same) return file.entry.name + " is not known to be as it was last read";
  }
  return {};
}

// The files' rows and then those that only the workspace has, each with its number.
TablePtr with_inserted(const TablePtr& of_files, const TablePtr& current, Buffer<RowId> inserted, Buffer<RowId> numbers,
                       const Context& context) {
  Table all{of_files->name, of_files->rows, of_files->schema, of_files->columns, copy_origins(*of_files)};
  all.graph = of_files->graph;
  // The last files may have no rows.
  for (const Origins::File& file : std::span(of_files->origins.files()).subspan(all.origins.files().size()))
    all.origins.start_file(file.first_row, file.name);
  if (!inserted.empty()) {
    for (const RowId row : inserted) numbers.push_back(current->origins.number(row));
    const std::array<TablePart, 2> parts{{{of_files}, {current, share(std::move(inserted))}}};
    all.columns = stack_rows(parts, all.schema, every_column(all.schema), context).columns;
    all.origins.mark_line(all.rows, 0);
    all.rows = numbers.size();
  }
  all.origins.set_numbers(share(std::move(numbers)));
  return std::make_shared<const Table>(std::move(all));
}

// Why it could not be done, if it could not.
std::string restate(const Ledger& ledger, const SourceSpec& spec, Source& source, SourceChanges& changes,
                    const Context& context) {
  if (std::string doubt = doubt_about(ledger, spec, context); !doubt.empty()) return doubt;
  Source read = read_source(spec, {.all = true}, context);
  const Table &old = *read.table, &now = *source.table;
  Buffer<RowId> numbers;
  for (const LedgerFile& file : ledger.files) append_numbers(numbers, file.rows);
  if (numbers.size() != old.rows) return "its files no longer give the rows that they gave";

  std::set<std::pair<RowId, std::optional<ColumnId>>> suggested;
  for (const rewrite::Edit& edit : changes.edits) suggested.emplace(edit.row, edit.column);
  SourceChanges restated;
  const auto add = [&](rewrite::Edit edit, std::string reason) {
    restated.edits.push_back(std::move(edit));
    restated.reasons.push_back(std::move(reason));
  };
  auto new_place = Buffer<RowId>::filled(now.rows, no_row);
  for (RowId row = 0; row < old.rows; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    const RowId place = place_of_number(now, numbers[row]);
    if (place == no_row) {
      add({.row = row}, "deleted in the workspace");
      continue;
    }
    new_place[place] = row;
    if (suggested.contains({place, std::nullopt})) continue;
    for (ColumnId id = 0; id < old.columns.size(); ++id) {
      if (are_written_alike(*old.columns[id], row, *now.columns[id], place) || suggested.contains({place, id}))
        continue;
      if (old.graph && id != object_column) return "some of its triples have another subject, predicate or graph";
      add({row, id, now.columns[id]->spelling(place)}, "changed in the workspace");
    }
  }
  Buffer<RowId> inserted;
  for (RowId place = 0; place < now.rows; ++place) {
    if (new_place[place] != no_row) continue;
    new_place[place] = old.rows + inserted.size();
    inserted.push_back(place);
  }
  for (std::size_t i = 0; i < changes.edits.size(); ++i) {
    rewrite::Edit edit = changes.edits[i];
    edit.row = new_place[edit.row];
    add(std::move(edit), changes.reasons[i]);
  }
  restated.new_rows = inserted.size();
  read.table = with_inserted(read.table, source.table, std::move(inserted), std::move(numbers), context);
  source = std::move(read);
  changes = std::move(restated);
  return {};
}

// From the files' versions of the rows that updates have met, so no file is needed.
MadeChanges changes_made_to(const Table& now, const Store& store, const std::string& source, const Context& context) {
  MadeChanges made;
  const std::vector<NumberRun> of_files = load_ledger(store, source).all_rows();
  for (RowId place = 0; place < now.rows; ++place) {
    if (!has_number(of_files, now.origins.number(place))) ++made.new_rows;
  }
  const TablePtr aside = set_aside_rows(store, source, now.schema, context);
  if (!aside) return made;
  Table old{now.name, aside->rows, aside->schema, aside->columns, copy_origins(*aside)};
  old.graph = now.graph;
  const auto add = [&](rewrite::Edit edit, std::string reason) {
    made.edits.push_back(std::move(edit));
    made.reasons.push_back(std::move(reason));
  };
  for (RowId row = 0; row < old.rows; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    const RowId place = place_of_number(now, old.origins.number(row));
    std::vector<ColumnId> changed;
    for (ColumnId id = 0; place != no_row && id < old.columns.size(); ++id) {
      // Their types may differ, if a source that cannot be read again was retyped.
      if (old.columns[id]->spelling(row) != now.columns[id]->spelling(place)) changed.push_back(id);
    }
    // A triple with another subject, predicate or graph is another triple.
    const bool is_replaced = old.graph && std::ranges::any_of(changed, [](ColumnId id) { return id != object_column; });
    if (is_replaced) ++made.new_rows;
    if (place == no_row || is_replaced) {
      add({.row = row}, "deleted in the workspace");
      continue;
    }
    for (const ColumnId id : changed) add({row, id, now.columns[id]->spelling(place)}, "changed in the workspace");
  }
  made.former = std::make_shared<const Table>(std::move(old));
  return made;
}

}  // namespace

void restate_from_files(const Workspace& workspace, const Workspace::Source& source, LoadedSource& loaded,
                        SourceChanges& changes, const Context& context) {
  std::string cause;
  const auto error = attempt([&] {
    cause =
        restate(load_ledger(workspace.store(), source.name), workspace.spec(source), loaded.source, changes, context);
  });
  if (error) cause = error->message;
  if (cause.empty()) return;
  changes.conversion = cause + ", so the copy is the workspace's table";
  changes.made = changes_made_to(*loaded.source.table, workspace.store(), source.name, context);
}

}  // namespace limno
