#include "workspace/sync_source.h"

#include <algorithm>

#include "io/reading.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno {
namespace {

FrozenSource with_findings(FrozenSource frozen, const FileChanges& files) {
  // What was guessed at first is not guessed again, but still holds; and the workspace counts misfits itself.
  if (files.read_all) {
    std::erase_if(frozen.notes,
                  [](const SourceNote& note) { return note.severity != Severity::note && !is_of_misfits(note); });
    frozen.bad_rows = 0;
  }
  for (const SourceNote& note : files.read.notes) {
    const bool is_known = std::ranges::count(frozen.notes, note.text, &SourceNote::text) > 0;
    if (note.severity != Severity::note && !is_of_misfits(note) && !is_known) frozen.notes.push_back(note);
  }
  frozen.bad_rows += files.read.broken.size();
  frozen.files = std::ranges::count_if(files.ledger.files, [](const LedgerFile& file) { return !file.name.empty(); });
  auto reading = std::make_shared<Reading>(files.read.reading ? *files.read.reading : *frozen.reading);
  // A graph's files stay, so that no later one is given their blank nodes.
  std::erase_if(reading->files, [&](const FileReading& file) {
    return file.blank_scope.empty() && !files.ledger.files.empty() &&
           !std::ranges::binary_search(files.ledger.files, file.name, {}, &LedgerFile::name);
  });
  frozen.reading = std::move(reading);
  return frozen;
}

}  // namespace

bool is_of_misfits(const SourceNote& note) {
  return note.text.starts_with("column '") && note.text.find(" not fit the ") != std::string::npos;
}

SyncedSource merge_file_changes(Workspace& workspace, FileChanges files, const Context& context) {
  Store& store = workspace.store();
  if (files.summary.empty()) {
    save_ledger(store, files.source, files.ledger);
    return {};
  }
  const Workspace::Source& source = *find_source(workspace, files.source);
  const FrozenSource& frozen = workspace.definition().sources.at(source.name);
  const StoredRelation& stored = workspace.rows(source.relation);
  const std::vector<ColumnId> all = every_column(source.schema);
  const auto dressed = [&](Table rows) {
    rows.name = source.name;
    rows.schema = source.schema;
    if (frozen.graph) rows.graph = std::make_shared<const GraphFacts>(*frozen.graph);
    return std::make_shared<const Table>(std::move(rows));
  };
  const TablePtr none = without_rows({.name = source.name, .schema = source.schema});
  const auto take = [&](const StoredRelation* from, std::span<const RowId> numbers) {
    return from == nullptr || numbers.empty() ? none : dressed(from->take(numbers, all));
  };

  const Buffer<RowId> replaced = in_rising_order(files.replaced);
  const std::vector<NumberRun> kept = files.ledger.all_rows();
  MergeInputs inputs{.fresh = files.read.table ? files.read.table : none,
                     .numbers = files.replaced,
                     .stored = take(&stored, replaced),
                     .aside = take(store.relation(set_aside_name(source.name)), replaced),
                     .others = none,
                     .of_other_files = kept,
                     .key = frozen.graph ? all : source.key,
                     .next_number = stored.next_number()};
  if (frozen.graph && !files.read_all && inputs.fresh->rows > 0) {
    inputs.others = dressed(find_by_keys(stored, source.finder, inputs.fresh->columns, all, context));
  } else if (!inputs.key.empty() && inputs.fresh->rows > 0) {
    inputs.others = take(&stored, numbers_outside(load_ledger(store, source.name).all_rows(), stored.next_number()));
  }
  MergedRows merged = merge_rows(inputs, context);
  if (!merged.aside.empty()) store.apply(set_aside_name(source.name), merged.aside, {});
  files.ledger.add_rows(*inputs.fresh, merged.numbers);
  save_ledger(store, source.name, files.ledger);
  workspace.set_source(files.source, with_findings(frozen, files));
  return {std::move(merged.change), files.summary, std::move(merged.outcome)};
}

}  // namespace limno
