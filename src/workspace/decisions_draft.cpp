#include "workspace/decisions_draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/ledger.h"
#include "workspace/row_picks.h"
#include "workspace/widen.h"

namespace limno::review {
namespace {

TablePtr shared(Table table) { return std::make_shared<const Table>(std::move(table)); }

// A sync may have moved the row's line since it was deleted.
void mark_origin(const Store& store, const Entry& deletion, RowId row, Origins& origins) {
  const StoredRelation* const aside = store.relation(set_aside_name(deletion.row.source));
  const Table of_file = aside != nullptr ? aside->take({&deletion.row.number, 1}, {}) : Table();
  origins.start_file(row, of_file.rows > 0 ? of_file.origins.file(0) : deletion.file);
  const std::uint64_t line = of_file.rows > 0 ? of_file.origins.line(0).value_or(0) : deletion.line;
  if (line != 0) origins.mark_line(row, line);
}

}  // namespace

TablePtr take_rows(const Workspace& workspace, const Workspace::Source& source, std::span<const RowId> numbers) {
  Table rows = workspace.rows(source.relation).take(numbers, every_column(source.schema));
  rows.name = source.name;
  rows.schema = source.schema;
  if (const auto& graph = workspace.definition().sources.at(source.name).graph)
    rows.graph = std::make_shared<const GraphFacts>(*graph);
  return shared(std::move(rows));
}

void Draft::set(const RowName& row, std::span<const WrittenCell> cells, bool is_undo) {
  Row& own = rows_[row.source][row.number];
  own.may_misfit = is_undo;
  for (const WrittenCell& cell : cells) own.cells[cell.column] = cell;
}

void Draft::restore(const Entry& deletion) {
  set(deletion.row, deletion.before, true);
  rows_[deletion.row.source][deletion.row.number].deletion = &deletion;
}

// A row for each of `rows`, with nulls for the cells that are not set.
Table Draft::typed_cells(const std::string& source, const Rows& rows) {
  const SourceSpec spec = spec_for_changes(workspace_, source);
  const Schema schema = find_source(workspace_, source)->schema;
  const WrittenCell unset{.is_null = true};
  const auto cell = [&](const Row& row, const Field& field) -> const WrittenCell& {
    const auto found = row.cells.find(field.name);
    return found != row.cells.end() ? found->second : unset;
  };
  Table typed{.name = source, .rows = rows.size(), .schema = schema, .columns = std::vector<ColumnPtr>(schema.size())};
  if (!spec.reading->graph) {
    std::vector<std::vector<std::string>> texts;
    for (const auto& [number, row] : rows) {
      std::vector<std::string>& own = texts.emplace_back();
      for (const Field& field : schema) own.push_back(cell(row, field).text);
    }
    const Source read = rows_from_texts(texts, spec, context_);
    widen_source(workspace_, source, *read.reading, context_);
    typed.schema = read.table->schema;
    typed.columns = read.table->columns;
  }
  // Terms, and text that the format says is text, are neither trimmed nor taken for null markers.
  for (std::size_t id = 0; id < schema.size(); ++id) {
    if (!spec.reading->graph && (schema[id].typing != Typing::stored || typed.schema[id].type.kind != Kind::text))
      continue;
    ColumnBuilder builder({Kind::text});
    for (const auto& [number, row] : rows) {
      const WrittenCell& own = cell(row, schema[id]);
      builder.append(own.is_null ? Value::null() : Value::of_text(own.text));
    }
    typed.columns[id] = share(std::move(builder).finish());
  }
  return typed;
}

Change Draft::change_of(const Workspace::Source& source, const Rows& rows, const TablePtr& typed) const {
  Buffer<RowId> numbers;
  for (const auto& [number, row] : rows) numbers.push_back(number);
  const TablePtr old = take_rows(workspace_, source, numbers);

  // Each cell is taken from the old row, unless it is set.
  const std::vector<ColumnId> columns = every_column(source.schema);
  const std::array<TablePart, 2> parts{{{typed}, {old}}};
  Table added = stack_rows(std::span(parts).first(old->rows > 0 ? 2 : 1), source.schema, columns, context_);
  added.origins = {};
  std::vector<Buffer<RowId>> picks(columns.size());
  Buffer<RowId> staying;
  for (RowId item = 0; item < numbers.size(); ++item) {
    const Row& row = rows.at(numbers[item]);
    if (row.removed) continue;
    const RowId place = place_of_number(*old, numbers[item]);
    for (const ColumnId id : columns) {
      const Field& field = source.schema[id];
      const bool is_set = row.deletion != nullptr || row.cells.contains(field.name);
      if (is_set && !row.may_misfit && typed->columns[id]->state(item) == State::misfit) {
        throw Error({.code = "bad-value",
                     .message = fmt::format("{}: '{}' does not fit the column's type, {}",
                                            place_name({source.name, numbers[item]}, field.name),
                                            printable(typed->columns[id]->spelling(item)), kind_name(field.type.kind)),
                     .hint = "write it as the column's other values are written"});
      }
      picks[id].push_back(is_set ? item : typed->rows + place);
    }
    const auto at = static_cast<RowId>(staying.size());
    if (row.deletion != nullptr) {
      mark_origin(workspace_.store(), *row.deletion, at, added.origins);
    } else {
      added.origins.start_file(at, old->origins.file(place));
      if (const auto line = old->origins.line(place)) added.origins.mark_line(at, *line);
    }
    staying.push_back(numbers[item]);
  }
  Change change{.removed = old->rows > 0 ? old : nullptr};
  if (staying.empty()) return change;
  for (const ColumnId id : columns) added.columns[id] = share(added.columns[id]->take(picks[id]));
  added.name = source.name;
  added.rows = staying.size();
  added.graph = old->graph;
  added.origins.set_numbers(share(std::move(staying)));
  // This joins the origins of each file into one.
  const TablePtr loose = shared(std::move(added));
  Buffer<RowPick> all;
  pick_all(loose, 0, all);
  change.added = pick_rows({&loose, 1}, std::move(all), context_);
  return change;
}

void Draft::refuse_repeats(const Workspace::Source& source, const Rows& rows, const Change& change) const {
  if (!change.added || (!change.added->graph && source.key.empty())) return;
  const Table& added = *change.added;
  const std::vector<ColumnId> all = every_column(source.schema), key = added.graph ? all : source.key;
  std::vector<ColumnPtr> wanted;
  for (const ColumnId id : key) wanted.push_back(added.columns[id]);
  const Table found = find_by_keys(workspace_.rows(source.relation), source.finder, wanted, all, context_);
  const auto key_of = [&](const Table& table, RowId row) {
    std::vector<std::string> texts;
    for (const ColumnId id : key) texts.push_back(table.columns[id]->spelling(row));
    return texts;
  };
  std::map<std::vector<std::string>, RowId> holders;
  for (RowId row = 0; row < found.rows; ++row) {
    if (!rows.contains(found.origins.number(row))) holders.emplace(key_of(found, row), found.origins.number(row));
  }
  for (RowId row = 0; row < added.rows; ++row) {
    const RowId number = added.origins.number(row);
    const Entry* const deletion = rows.at(number).deletion;
    // A table may repeat a key, but a row that came later with a deleted row's key has taken its place.
    const auto [holder, is_new] =
        added.graph ? holders.emplace(key_of(added, row), number) : std::pair(holders.find(key_of(added, row)), false);
    if (is_new || holder == holders.end()) continue;
    if (!added.graph && (deletion == nullptr || holder->second < deletion->next_number)) continue;
    throw Error(
        {.code = deletion != nullptr ? "changed-since" : "repeated-triple",
         .message = fmt::format("{} would repeat {}{}", place_name({source.name, number}),
                                added.graph ? "the triple " : "the key of ", place_name({source.name, holder->second})),
         .hint = deletion != nullptr ? "delete that one first" : "delete it instead"});
  }
}

Changes Draft::finish() && {
  std::map<std::string, TablePtr> typed;
  for (const auto& [name, rows] : rows_) typed.emplace(name, shared(typed_cells(name, rows)));
  Changes changes(workspace_.sources().size());
  for (const auto& [name, rows] : rows_) {
    const Workspace::Source& source = *find_source(workspace_, name);
    changes[source.relation] = change_of(source, rows, typed.at(name));
    refuse_repeats(source, rows, changes[source.relation]);
  }
  return changes;
}

}  // namespace limno::review
