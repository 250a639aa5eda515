#include "cluster/detect/short_lineage.h"

#include <algorithm>
#include <set>

#include "cluster/views/trace_sources.h"

namespace limno::cluster::detect {
namespace {

// JSON lists the first rows in the lineage's own order, and text the lowest rows of tables.
void add_listed_sources(std::span<const RowRef> sources, Shapes shapes, LineageSize& size, Buffer<RowRef>& listed) {
  const auto is_triple = [&](RowRef source) { return shapes[source.relation].graph != nullptr; };
  std::set<RowRef> taken;
  std::size_t table_rows = 0, triples = 0;
  for (const RowRef source : sources) {
    if (is_triple(source) ? triples == most_joined_triples : table_rows == most_joined_table_rows) continue;
    if (!taken.insert(source).second) continue;
    ++(is_triple(source) ? triples : table_rows);
    listed.push_back(source);
  }

  std::vector<RowRef> distinct(sources.begin(), sources.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (const RowRef source : distinct) {
    if (is_triple(source)) {
      ++size.triples;
    } else if (size.table_rows++ < most_joined_table_rows && !taken.contains(source)) {
      listed.push_back(source);
    }
  }
}

}  // namespace

Piece with_short_lineage(const Piece& piece, std::span<const RowId> rows, ir::RelationId view, Shapes shapes,
                         std::vector<LineageSize>& sizes) {
  Piece some = take(piece, rows);
  const Table& whole = *some.table;
  Table table{.name = whole.name, .rows = whole.rows, .schema = whole.schema, .columns = whole.columns};
  Lineage& lineage = table.lineage.emplace(Lineage());
  lineage.offsets.push_back(0);
  for (RowId row = 0; row < whole.rows; ++row) {
    add_listed_sources(whole.lineage->of(row), shapes, sizes.emplace_back(LineageSize{view, some.id(row)}),
                       lineage.rows);
    lineage.offsets.push_back(lineage.rows.size());
  }
  some.table = std::make_shared<const Table>(std::move(table));
  return some;
}

}  // namespace limno::cluster::detect
