#pragma once

#include <set>

#include "engine/lineage.h"
#include "repair/scene.h"

namespace limno::blame {

// Follows a cell of any relation down to the cells and triples of sources that it was made from.
class Footprint {
 public:
  explicit Footprint(const Scene& scene) : scene_(scene), tracer_(scene.tables()) {}

  // Appends them, perhaps with repeats. Behind a cell of a SPARQL view are all the triples of its solution.
  void add(ir::RelationId relation, RowId row, ColumnId column, std::vector<Cell>& cells);

  // Whether `source`, which is behind that cell, holds its very value.
  bool carries(Cell source, ir::RelationId relation, RowId row, ColumnId column) const;

 private:
  // For each atom of a select, the columns that go into one of its outputs.
  using Ingredients = std::vector<std::vector<ColumnId>>;
  const Ingredients& ingredients(const ir::Select& select, ColumnId column);

  // For a flattened view of views: the columns of each source that go into one of its own. Throws Error if they
  // differ between two ways in which the view reads that source.
  using SourceColumns = std::map<ir::RelationId, std::set<ColumnId>>;
  const SourceColumns& source_columns(ir::RelationId view, ColumnId column);
  bool add_source_columns(ir::RelationId relation, const std::set<ColumnId>& columns, SourceColumns& found);

  const Scene& scene_;
  LineageTracer tracer_;
  std::map<std::pair<const ir::Select*, ColumnId>, Ingredients> ingredients_;
  std::map<Place, SourceColumns> source_columns_;
};

}  // namespace limno::blame
