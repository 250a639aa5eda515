#pragma once

#include "engine/lineage.h"
#include "repair/scene.h"

namespace limno::blame {

// Follows a cell of any relation down to the cells and triples of sources that it was made from.
class Footprint {
 public:
  explicit Footprint(const Scene& scene) : scene_(scene), tracer_(scene.runtime.tables) {}

  // Appends them, perhaps with repeats. Behind a cell of a SPARQL view are all the triples of its solution.
  void add(ir::RelationId relation, RowId row, ColumnId column, std::vector<Cell>& cells);

  // Whether `source`, which is behind that cell, holds its very value.
  bool carries(Cell source, ir::RelationId relation, RowId row, ColumnId column) const;

 private:
  // For each atom of a select, the columns that go into one of its outputs.
  using Ingredients = std::vector<std::vector<ColumnId>>;
  const Ingredients& ingredients(const ir::Select& select, ColumnId column);

  const Scene& scene_;
  LineageTracer tracer_;
  std::map<std::pair<const ir::Select*, ColumnId>, Ingredients> ingredients_;
};

}  // namespace limno::blame
