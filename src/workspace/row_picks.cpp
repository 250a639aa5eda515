#include "workspace/row_picks.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

#include "base/diagnostic.h"
#include "engine/join/grouping.h"
#include "engine/join/runtime.h"

namespace limno {
namespace {

Origins origins_of(std::span<const TablePtr> tables, std::span<const RowPick> picks) {
  Origins origins;
  Buffer<RowId> numbers(picks.size());
  const std::string* last_file = nullptr;
  std::uint64_t last_line = 0;
  for (RowId row = 0; row < picks.size(); ++row) {
    const RowPick pick = picks[row];
    const Origins& own = tables[pick.table]->origins;
    const std::string& file = own.file(pick.row);
    if (last_file == nullptr || (&file != last_file && file != *last_file)) {
      origins.start_file(row, file);
      last_line = 0;
    }
    last_file = &file;
    const std::uint64_t line = own.line(pick.row).value_or(0);
    if (line != 0 || last_line != 0) origins.mark_line(row, line);
    last_line = line;
    numbers[row] = pick.number;
  }
  origins.set_numbers(share(std::move(numbers)));
  return origins;
}

bool is_identity(std::span<const RowId> rows, std::size_t size) {
  return rows.size() == size && std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end();
}

}  // namespace

TablePtr pick_rows(std::span<const TablePtr> tables, Buffer<RowPick> picks, const Context& context) {
  if (picks.empty()) return nullptr;
  if (!std::ranges::is_sorted(picks, {}, &RowPick::number)) std::ranges::sort(picks, {}, &RowPick::number);
  std::vector<Buffer<RowId>> rows(tables.size());
  for (const RowPick pick : picks) rows[pick.table].push_back(pick.row);
  std::vector<TablePart> parts;
  std::vector<RowId> next(tables.size());
  for (std::size_t table = 0, items = 0; table < tables.size(); ++table) {
    next[table] = static_cast<RowId>(items);
    items += rows[table].size();
    if (rows[table].empty()) continue;
    const bool whole = is_identity(rows[table], tables[table]->rows);
    parts.push_back({tables[table], whole ? nullptr : share(std::move(rows[table]))});
  }
  const Table& like = *tables[picks[0].table];
  Table picked = stack_rows(parts, like.schema, every_column(like.schema), context);

  Buffer<RowId> order(picks.size());
  for (std::size_t row = 0; row < picks.size(); ++row) order[row] = next[picks[row].table]++;
  if (!std::ranges::is_sorted(order)) {
    parallel_for(context, picked.columns.size(),
                 [&](std::size_t id, unsigned) { picked.columns[id] = share(picked.columns[id]->take(order)); });
  }
  picked.name = like.name;
  picked.graph = like.graph;
  picked.origins = origins_of(tables, picks);
  return std::make_shared<const Table>(std::move(picked));
}

void pick_all(const TablePtr& table, std::uint32_t index, Buffer<RowPick>& picks) {
  for (RowId row = 0; table && row < table->rows; ++row) picks.push_back({table->origins.number(row), index, row});
}

TablePtr with_change(const TablePtr& rows, const Change& change, const Context& context) {
  if (change.empty()) return rows;
  Buffer<RowPick> picks;
  for (RowId row = 0; row < rows->rows; ++row) {
    const RowId number = rows->origins.number(row);
    if (!change.removed || place_of_number(*change.removed, number) == no_row) picks.push_back({number, 0, row});
  }
  pick_all(change.added, 1, picks);
  const TablePtr changed = pick_rows(std::array{rows, change.added}, std::move(picks), context);
  return changed ? changed : without_rows(*rows);
}

RowId place_of_number(const Table& table, RowId number) {
  const auto places = std::views::iota(RowId{0}, static_cast<RowId>(table.rows));
  const auto found = std::ranges::lower_bound(places, number, {}, [&](RowId row) { return table.origins.number(row); });
  return found != places.end() && table.origins.number(*found) == number ? *found : no_row;
}

TablePtr without_rows(const Table& like) {
  Table table = stack_rows({}, like.schema, every_column(like.schema), Context{.threads = 1});
  table.name = like.name;
  table.graph = like.graph;
  return std::make_shared<const Table>(std::move(table));
}

RowClasses classify_rows(std::span<const TablePart> parts, const Schema& schema, std::span<const ColumnId> columns,
                         const Context& context) {
  const Table stacked = stack_rows(parts, schema, columns, context);
  if (columns.empty()) return {Buffer<RowId>::zeroed(stacked.rows), 1};
  std::vector<ColumnPtr> keys;
  for (const ColumnId id : columns) keys.push_back(stacked.columns[id]);
  Runtime runtime{.context = context};
  Grouping grouping = group_rows(std::move(keys), stacked.rows, runtime);
  return {std::move(grouping.group_of_item), grouping.first_items.size()};
}

RowId take_number(RowId& next, const std::string& source) {
  if (next < max_rows) return next++;
  throw Error({.code = "limit",
               .message = source + " has had " + with_commas(max_rows) + " rows, which is the limit",
               .hint = "make the workspace again with `limno init`, which numbers its rows afresh"});
}

RowId number_after(const Table& rows) {
  return rows.rows == 0 ? 0 : rows.origins.number(static_cast<RowId>(rows.rows - 1)) + 1;
}

std::string place_of_row(const Table& table, RowId row) {
  const std::string& file = table.origins.file(row);
  if (const auto line = table.origins.line(row)) return file + ':' + std::to_string(*line);
  const auto& files = table.origins.files();
  const auto after = std::ranges::upper_bound(files, row, {}, &Origins::File::first_row);
  const RowId first = after == files.begin() ? 0 : std::prev(after)->first_row;
  return (file.empty() ? table.name : file) + ", row " + std::to_string(row - first + 1);
}

}  // namespace limno
