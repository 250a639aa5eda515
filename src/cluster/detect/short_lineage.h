#pragma once

#include <span>
#include <vector>

#include "cluster/pieces/shape.h"
#include "cluster/wire.h"

// A row of a view may be made from much of a table. An example takes to the driver only the source rows that a report
// lists, and the numbers of them all.
namespace limno::cluster::detect {

struct LineageSize {
  ir::RelationId view = 0;
  GlobalId id = 0;
  std::uint64_t table_rows = 0, triples = 0;
};

void wire_fields(auto& wire, WireOf<LineageSize> auto& size) {
  wire(size.view, size.id, size.table_rows, size.triples);
}

// These rows of a view. `sizes` gains an entry for each.
Piece with_short_lineage(const Piece& piece, std::span<const RowId> rows, ir::RelationId view, Shapes shapes,
                         std::vector<LineageSize>& sizes);

}  // namespace limno::cluster::detect
