#include "workspace/sync_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/reading.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno {
namespace {

// The numbers below `end` that no file has: those of rows that updates made, and of rows that are gone.
Buffer<RowId> numbers_outside(std::span<const NumberRun> runs, RowId end) {
  std::vector<NumberRun> gaps;
  RowId next = 0;
  for (const NumberRun run : runs) {
    gaps.push_back({next, run.first - next});
    next = run.first + run.count;
  }
  gaps.push_back({next, end - std::min(next, end)});
  Buffer<RowId> numbers;
  append_numbers(numbers, gaps);
  return numbers;
}

Buffer<RowId> in_rising_order(std::span<const RowId> numbers) {
  auto sorted = Buffer<RowId>::copy_of(numbers);
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
  return sorted;
}

std::vector<SourceNote> notes_on(const std::string& summary, const MergeOutcome& outcome) {
  std::string counts;
  for (const auto& [rows, verb] :
       {std::pair(outcome.added, "added"), {outcome.changed, "changed"}, {outcome.removed, "removed"}}) {
    if (rows > 0) counts += fmt::format("{}{} {}", counts.empty() ? "" : ", ", counted(rows, "row"), verb);
  }
  std::vector<SourceNote> notes = {
      {.text = fmt::format("{}: {}", summary, counts.empty() ? "no row differs" : counts)}};
  for (const std::string& conflict : outcome.first_conflicts)
    notes.push_back({Severity::warn, "conflict: " + conflict});
  if (const std::uint64_t more = outcome.conflicts - outcome.first_conflicts.size(); more > 0)
    notes.push_back({Severity::warn, counted(more, "more conflict") + " not shown"});
  return notes;
}

bool is_of_misfits(const SourceNote& note) {
  return note.text.starts_with("column '") && note.text.find(" not fit the ") != std::string::npos;
}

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

std::vector<ColumnId> columns_named(const Schema& schema, std::span<const std::string> names) {
  std::vector<ColumnId> columns;
  for (const std::string& name : names) {
    const std::vector<ColumnId> found = find_columns(schema, name);
    if (found.size() != 1) return {};
    columns.push_back(found[0]);
  }
  return columns;
}

TablePtr rows_numbered(const TablePtr& table, std::span<const RowId> numbers, const Context& context) {
  Buffer<RowPick> picks;
  for (RowId row = 0; row < table->rows; ++row) {
    const RowId number = table->origins.number(row);
    if (std::ranges::binary_search(numbers, number)) picks.push_back({number, 0, row});
  }
  const TablePtr rows = pick_rows({&table, 1}, std::move(picks), context);
  return rows ? rows : without_rows(*table);
}

// Types for the rows as they now are, which updates may have made other than the files'.
ReadingPtr reading_for(const Table& rows, const Reading& of_files, SourceSpec spec, const Context& context) {
  spec.reading = nullptr;
  const Source inferred = retype_rows(rows, spec, context);
  auto reading = std::make_shared<Reading>(of_files);
  for (std::size_t id = 0; id < reading->columns.size(); ++id) {
    const ColumnReading& found = inferred.reading->columns[id];
    ColumnReading& own = reading->columns[id];
    // The files' dialect may have settled a decimal mark that the values alone do not.
    if (own.field.typing == Typing::stored ||
        (own.decimal_mark == ',' && is_number(found.field.type.kind) && found.decimal_mark != ','))
      continue;
    own = found;
  }
  return reading;
}

}  // namespace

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
  return {std::move(merged.change), notes_on(files.summary, merged.outcome)};
}

RetypedSource retype_source(Workspace& workspace, SourceSpec spec, std::span<const std::string> key,
                            const Context& context) {
  Store& store = workspace.store();
  const Workspace::Source& source = *find_source(workspace, spec.name);
  const ReadingPtr old = source.spec.reading;
  const Ledger before = load_ledger(store, spec.name);
  Survey survey = survey_files(spec, before, context);
  TablePtr rows = workspace.table(source);
  if (survey.ledger.read_once) {
    if (old->graph) return {{.table = rows, .reading = old}};
    spec.reading = nullptr;
    return {retype_rows(*rows, spec, context)};
  }
  // A graph has no types, and its files keep their blank nodes.
  spec.reading = old->graph && read_alike(spec, source.spec) ? old : nullptr;
  Source fresh = read_source(spec, {.all = true}, context);
  survey.forget_what_changed_since(spec);

  TablePtr aside = set_aside_rows(store, spec.name, source.schema, context);
  spec.reading = fresh.reading;
  const auto convert = [&](const TablePtr& table) {
    if (!table || old->graph.has_value() != fresh.reading->graph.has_value()) return without_rows(*fresh.table);
    return old->graph ? table : retype_rows(*table, spec, context).table;
  };
  // Rows that updates made may need wider types than the files do.
  const bool has_updates = aside || rows->rows != [&] {
    std::size_t count = 0;
    for (const NumberRun run : before.all_rows()) count += run.count;
    return count;
  }();
  if (!old->graph && !fresh.reading->graph) {
    for (const TablePtr& table : {rows, aside}) {
      if (table && table->rows > 0) spec.reading = retype_rows(*table, spec, context).reading;
    }
  }
  const TablePtr file_rows =
      have_same_types(*spec.reading, *fresh.reading) ? fresh.table : rescale_rows(*fresh.table, spec, context).table;
  rows = convert(rows);
  aside = convert(aside);

  Buffer<RowId> numbers;
  for (const LedgerFile& file : before.files) append_numbers(numbers, file.rows);
  const RowId next = workspace.rows(source.relation).next_number();
  const Schema& schema = file_rows->schema;
  const MergedRows merged =
      merge_rows({.fresh = file_rows,
                  .numbers = numbers,
                  .stored = rows_numbered(rows, in_rising_order(numbers), context),
                  .aside = aside,
                  .others = rows_numbered(rows, numbers_outside(before.all_rows(), next), context),
                  .key = fresh.table->graph ? every_column(schema) : columns_named(schema, key),
                  .next_number = next},
                 context);
  rows = with_change(rows, merged.change, context);
  aside = with_change(aside, merged.aside, context);
  survey.ledger.add_rows(*file_rows, merged.numbers);
  save_ledger(store, spec.name, survey.ledger);

  if (!fresh.reading->graph) {
    spec.reading = has_updates ? reading_for(*rows, *fresh.reading, spec, context) : fresh.reading;
    spec.reading = retype_rows(*aside, spec, context).reading;
    const Source typed = retype_rows(*rows, spec, context);
    rows = typed.table;
    fresh.reading = spec.reading = typed.reading;
    aside = convert(aside);
    // The notes on columns are now those of the rows, not of the files.
    if (has_updates) {
      std::erase_if(fresh.notes, [](const SourceNote& note) { return note.text.starts_with("column '"); });
      std::ranges::copy_if(typed.notes, std::back_inserter(fresh.notes), is_of_misfits);
    }
  }
  put_set_aside_rows(store, spec.name, aside);
  fresh.table = rows;
  return {std::move(fresh), notes_on("all was read again, and its types worked out", merged.outcome)};
}

}  // namespace limno
