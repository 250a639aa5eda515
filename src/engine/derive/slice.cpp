#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "engine/derive/derive.h"
#include "engine/join/grouping.h"
#include "engine/lineage.h"
#include "engine/terms/order.h"

namespace limno {
namespace {

void sort_by_spelling(Buffer<RowId>& rows, const Table& input, std::span<const ColumnId> columns) {
  const auto spelling = [&](ColumnId id, RowId row) {
    const Column& terms = *input.columns[id];
    return terms.state(row) == State::null ? "" : (*terms.dictionary)[static_cast<std::size_t>(terms.ints[row])];
  };
  std::ranges::stable_sort(rows, [&](RowId a, RowId b) {
    for (const ColumnId id : columns) {
      if (const auto order = spelling(id, a) <=> spelling(id, b); std::is_neq(order)) return std::is_lt(order);
    }
    return false;
  });
}

// A stable sort by each key, the last one first.
Buffer<RowId> sorted_rows(const Table& input, const ir::Slice& slice, const Context& context) {
  Buffer<RowId> rows(input.rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() < 2) return rows;
  if (slice.spells_ties) sort_by_spelling(rows, input, slice.kept);
  for (const ir::Slice::Key& key : std::views::reverse(slice.order)) {
    context.check_cancelled();
    const Buffer<std::uint32_t> ranks = rank_terms(*input.columns[key.column], context);
    const std::uint32_t flip = key.descending ? ~0U : 0U;
    Buffer<std::uint64_t> places(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) places[i] = std::uint64_t{ranks[rows[i]] ^ flip} << 32U | i;
    hwy::VQSort(places.data(), places.size(), hwy::SortAscending());
    Buffer<RowId> sorted(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) sorted[i] = rows[static_cast<RowId>(places[i])];
    rows = std::move(sorted);
  }
  return rows;
}

// Keeps, of the rows that agree on `columns`, at most `limit` after the first `offset`.
void cut_groups(Buffer<RowId>& rows, const Table& input, std::span<const ColumnId> columns, std::uint64_t offset,
                std::uint64_t limit, Runtime& runtime) {
  std::vector<ColumnPtr> keys;
  for (const ColumnId id : columns) keys.push_back(input.columns[id]);
  const Grouping grouping = keys.empty() ? Grouping() : group_rows(std::move(keys), input.rows, runtime);
  auto seen = Buffer<RowId>::zeroed(grouping.first_items.size() + 1);
  std::size_t count = 0;
  for (const RowId row : rows) {
    const RowId place = seen[columns.empty() ? 0 : grouping.group_of_item[row]]++;
    if (place >= offset && place - offset < limit) rows[count++] = row;
  }
  rows.resize(count);
}

}  // namespace

Table slice_rows(const ir::Slice& slice, Runtime& runtime) {
  const Table& input = *runtime.tables[slice.input];
  Buffer<RowId> rows = sorted_rows(input, slice, runtime.context);
  if (slice.distinct) {
    std::vector<ColumnId> columns = slice.kept;
    std::ranges::copy(slice.partition, std::back_inserter(columns));
    cut_groups(rows, input, columns, 0, 1, runtime);
  }
  if (slice.offset > 0 || slice.limit) {
    cut_groups(rows, input, slice.partition, slice.offset, slice.limit.value_or(max_rows), runtime);
  }

  Table table{.rows = rows.size()};
  const bool unchanged = slice.order.empty() && !slice.spells_ties && rows.size() == input.rows;
  for (const ColumnId id : slice.kept) {
    table.columns.push_back(unchanged ? input.columns[id] : share(input.columns[id]->take(rows)));
  }
  table.lineage = slice.traced ? one_row_each(slice.input, rows.size(), [&](std::size_t row) { return rows[row]; })
                               : no_lineage(rows.size());
  return table;
}

}  // namespace limno
