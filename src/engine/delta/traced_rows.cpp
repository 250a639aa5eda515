#include "engine/delta/traced_rows.h"

#include <algorithm>
#include <numeric>

#include "engine/delta/rule_query.h"

namespace limno {
namespace {

void make_set(Buffer<RowId>& numbers) {
  std::ranges::sort(numbers);
  numbers.resize(std::ranges::unique(numbers).begin() - numbers.begin());
}

// Adds to `known` the rows that are pending and all that they were made from.
void follow_lineage(TracedRows::Numbers pending, TracedRows::Numbers& known, const ir::Program& program,
                    StoredRelations stored) {
  const auto has_rows = [](const Buffer<RowId>& numbers) { return !numbers.empty(); };
  // From the last, since a view is mostly made from earlier relations.
  for (auto next = std::find_if(pending.rbegin(), pending.rend(), has_rows); next != pending.rend();
       next = std::find_if(pending.rbegin(), pending.rend(), has_rows)) {
    const std::size_t relation = pending.rend() - next - 1;
    Buffer<RowId> numbers = std::exchange(*next, {});
    make_set(numbers);
    Buffer<RowId> fresh(numbers.size());
    fresh.resize(std::ranges::set_difference(numbers, known[relation], fresh.begin()).out - fresh.begin());
    known[relation].append(fresh);
    make_set(known[relation]);
    if (fresh.empty() || program.relations[relation].is_source() || stored[relation] == nullptr) continue;
    const Table rows = stored[relation]->take(fresh, {});
    if (!rows.lineage) continue;
    for (const RowRef earlier : rows.lineage->rows) pending[earlier.relation].push_back(earlier.row);
  }
}

}  // namespace

TracedRows::TracedRows(Numbers shown, const Numbers& consulted, const ir::Program& program, StoredRelations stored)
    : numbers_(program.relations.size()), tables_(program.relations.size()) {
  follow_lineage(std::move(shown), numbers_, program, stored);
  std::vector<Table> tables(tables_.size());
  for (std::size_t relation = 0; relation < tables.size(); ++relation) {
    Buffer<RowId> numbers = std::exchange(numbers_[relation], {});
    if (stored[relation] == nullptr) continue;
    if (relation < consulted.size()) numbers.append(consulted[relation]);
    make_set(numbers);
    std::vector<ColumnId> columns(program.relations[relation].schema.size());
    std::iota(columns.begin(), columns.end(), 0);
    tables[relation] = stored[relation]->take(numbers, columns);
    numbers_[relation] = upkeep::numbers_of(tables[relation]);
  }
  for (std::size_t relation = 0; relation < tables.size(); ++relation) {
    if (stored[relation] == nullptr) continue;
    Table& table = tables[relation];
    if (table.lineage) {
      Lineage by_place;
      by_place.offsets.push_back(0);
      for (RowId row = 0; row < table.rows; ++row) {
        for (const RowRef earlier : table.lineage->of(row)) {
          const RowId found = place(earlier.relation, earlier.row);
          if (found != no_row) by_place.rows.push_back({earlier.relation, found});
        }
        by_place.offsets.push_back(by_place.rows.size());
      }
      table.lineage = std::move(by_place);
    }
    tables_[relation] = std::make_shared<const Table>(std::move(table));
  }
}

RowId TracedRows::place(ir::RelationId relation, RowId number) const {
  const Buffer<RowId>& numbers = numbers_[relation];
  const RowId* found = std::ranges::lower_bound(numbers, number);
  return found != numbers.end() && *found == number ? static_cast<RowId>(found - numbers.begin()) : no_row;
}

}  // namespace limno
