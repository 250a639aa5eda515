#include <algorithm>

#include "io/loans.h"
#include "io/reading.h"
#include "workspace/row_picks.h"
#include "workspace/sync_source.h"
#include "workspace/widen.h"

namespace limno {
namespace {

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

RetypedSource retype_source(Workspace& workspace, SourceSpec spec, std::span<const std::string> key,
                            const Context& context) {
  Store& store = workspace.store();
  const Workspace::Source& source = *find_source(workspace, spec.name);
  const ReadingPtr old = source.spec.reading;
  const Ledger before = load_ledger(store, spec.name);
  Survey survey = survey_files(spec, before, context);
  TablePtr rows = workspace.table(source);
  if (survey.ledger.read_once || is_absent_loan(spec.location, context)) {
    if (old->graph) return {{.table = rows, .reading = old}};
    spec.reading = nullptr;
    return {retype_rows(*rows, spec, context)};
  }
  // A graph has no types, and its files keep their blank nodes.
  const bool same_options = read_alike(spec, source.spec);
  spec.reading = old->graph && same_options ? old : nullptr;
  Source fresh = read_source(spec, {.all = true}, context);
  survey.forget_what_changed_since(spec);

  TablePtr aside = set_aside_rows(store, spec.name, source.schema, context);
  spec.reading = fresh.reading;
  ReadingPtr current = same_options ? old : nullptr;  // that of `rows` and `aside`
  const auto is_current = [&] { return current && have_same_types(*current, *spec.reading); };
  const auto convert = [&](const TablePtr& table) {
    if (!table || old->graph.has_value() != fresh.reading->graph.has_value()) return without_rows(*fresh.table);
    return old->graph || is_current() ? table : retype_rows(*table, spec, context).table;
  };
  Buffer<RowId> numbers;
  for (const LedgerFile& file : before.files) append_numbers(numbers, file.rows);
  const bool has_updates = aside || rows->rows != numbers.size();
  // Rows that updates made may need more digits than the files do.
  if (!old->graph && !fresh.reading->graph && !is_current()) {
    for (const TablePtr& table : {rows, aside}) {
      if (table && table->rows > 0) spec.reading = retype_rows(*table, spec, context).reading;
    }
  }
  const TablePtr file_rows =
      have_same_types(*spec.reading, *fresh.reading) ? fresh.table : rescale_rows(*fresh.table, spec, context).table;
  rows = convert(rows);
  aside = convert(aside);
  current = spec.reading;

  const RowId next = workspace.rows(source.relation).next_number();
  const Schema& schema = file_rows->schema;
  MergedRows merged = merge_rows({.fresh = file_rows,
                                  .numbers = numbers,
                                  .stored = rows_numbered(rows, in_rising_order(numbers), context),
                                  .aside = aside,
                                  .others = rows_numbered(rows, numbers_outside(before.all_rows(), next), context),
                                  .key = fresh.table->graph ? every_column(schema) : columns_named(schema, key),
                                  .next_number = next},
                                 context);
  for (const Field& field : source.schema) {
    if (!has_updates || !find_columns(schema, field.name).empty()) continue;
    ++merged.outcome.conflicts;
    merged.outcome.first_conflicts.push_back("the column '" + field.name +
                                             "' is gone, and with it any values that updates gave it");
  }
  rows = with_change(rows, merged.change, context);
  aside = with_change(aside, merged.aside, context);
  survey.ledger.add_rows(*file_rows, merged.numbers);
  save_ledger(store, spec.name, survey.ledger);

  if (!fresh.reading->graph) {
    spec.reading = has_updates ? reading_for(*rows, *fresh.reading, spec, context) : fresh.reading;
    if (!is_current()) {
      for (const TablePtr& table : {rows, aside}) spec.reading = retype_rows(*table, spec, context).reading;
    }
    rows = convert(rows);
    aside = convert(aside);
    fresh.reading = spec.reading;
    if (has_updates) {
      // The notes on columns are of the files, which the rows no longer are.
      std::erase_if(fresh.notes, [](const SourceNote& note) { return note.text.starts_with("column '"); });
      FrozenSource counted{.schema = rows->schema, .misfits = std::vector<std::uint64_t>(rows->schema.size())};
      recount_misfits(counted, nullptr, rows.get());
      fresh.notes.insert(fresh.notes.end(), counted.notes.begin(), counted.notes.end());
    }
  }
  put_set_aside_rows(store, spec.name, aside);
  fresh.table = rows;
  return {std::move(fresh), merged.outcome};
}

}  // namespace limno
