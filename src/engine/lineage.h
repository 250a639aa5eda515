#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/engine.h"

namespace limno {

// Adds the relation's table to `tables`, which is as the program's relations, with all that its rows are made from.
void gather_tables(Engine& engine, const ir::Program& program, ir::RelationId relation, std::vector<TablePtr>& tables);

// Follows rows of views down to the rows of sources that made them, such as the triples of a solution. It keeps its
// working space between calls, so one serves millions of rows, on one thread.
class LineageTracer {
 public:
  enum class Sources : std::uint8_t { all, tables, graphs };

  // `tables` is as gather_tables leaves it, and must outlive the tracer.
  explicit LineageTracer(std::span<const TablePtr> tables) : tables_(tables), seen_(tables.size()) {}

  // The first `most` source rows behind any of `rows`, each once, in the order of the pattern or path that took them.
  // A source's row stands for itself. What the rows share is walked once. Valid until the next call.
  std::span<const RowRef> trace(ir::RelationId relation, std::span<const RowId> rows, std::size_t most = SIZE_MAX,
                                Sources wanted = Sources::all);

 private:
  bool is_new(RowRef row);

  std::span<const TablePtr> tables_;
  std::vector<Buffer<std::uint64_t>> seen_;  // a bit for each row of each relation that has been entered
  std::vector<std::uint64_t*> touched_;      // the words of `seen_` that are not 0
  Buffer<RowRef> pending_, found_;
};

// The lineage of a view whose rows come from nowhere.
inline Lineage no_lineage(std::size_t rows) { return {.offsets = Buffer<std::uint64_t>::zeroed(rows + 1)}; }

// The lineage of a view whose row i comes from row `source_of(i)` of `input` alone.
template <typename SourceOf>
Lineage one_row_each(ir::RelationId input, std::size_t rows, SourceOf source_of) {
  Lineage lineage{Buffer<std::uint64_t>(rows + 1), Buffer<RowRef>(rows)};
  for (std::size_t row = 0; row <= rows; ++row) lineage.offsets[row] = row;
  for (std::size_t row = 0; row < rows; ++row) lineage.rows[row] = {input, source_of(row)};
  return lineage;
}

}  // namespace limno
