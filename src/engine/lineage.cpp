#include "engine/lineage.h"

#include <ranges>

#include "rules/derivation.h"

namespace limno {

void gather_tables(Engine& engine, const ir::Program& program, ir::RelationId relation, std::vector<TablePtr>& tables) {
  for (std::vector pending{relation}; !pending.empty();) {
    const ir::RelationId next = pending.back();
    pending.pop_back();
    if (tables[next]) continue;
    tables[next] = engine.table(next);
    for (const ir::RelationId part : ir::ingredients_of(program.relations[next])) pending.push_back(part);
  }
}

bool LineageTracer::is_new(RowRef row) {
  Buffer<std::uint64_t>& seen = seen_[row.relation];
  if (seen.empty()) {
    // A closure has lineage for more than its rows.
    const Table& table = *tables_[row.relation];
    seen = Buffer<std::uint64_t>::zeroed((table.lineage ? table.lineage->offsets.size() : table.rows) / 64 + 1);
  }
  std::uint64_t& word = seen[row.row / 64];
  const std::uint64_t bit = std::uint64_t{1} << row.row % 64;
  if (word == 0) touched_.push_back(&word);
  return (std::exchange(word, word | bit) & bit) == 0;
}

std::span<const RowRef> LineageTracer::trace(ir::RelationId relation, std::span<const RowId> rows, std::size_t most,
                                             Sources wanted) {
  for (std::uint64_t* word : touched_) *word = 0;
  touched_.clear();
  pending_.clear();
  found_.clear();
  for (const RowId row : rows) {
    pending_.push_back({relation, row});
    while (!pending_.empty()) {
      if (found_.size() == most) return found_;
      const RowRef next = pending_.back();
      pending_.resize(pending_.size() - 1);
      if (!is_new(next)) continue;
      const Table& table = *tables_[next.relation];
      if (table.lineage) {
        for (const RowRef earlier : std::views::reverse(table.lineage->of(next.row))) pending_.push_back(earlier);
      } else if (wanted != (table.graph ? Sources::tables : Sources::graphs)) {
        found_.push_back(next);
      }
    }
  }
  return found_;
}

}  // namespace limno
