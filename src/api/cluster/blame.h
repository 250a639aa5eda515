#pragma once

#include <utility>
#include <vector>

#include "cluster/detect/homes.h"
#include "repair/hypergraph.h"

// The degrees of the violation hypergraph, on a cluster. They meet at the homes of their rows, with the rows' cells.
namespace limno::cluster::detect {

// The edges of one rule at some cells of a column. The slots may be in any order, and may repeat.
struct CellCounts {
  blame::Place place;
  CountList list;
};

// What one task sends to one home.
struct BlameParcel {
  std::vector<CellCounts> counts;
  ShownRows rows;
};

void wire_fields(auto& wire, WireOf<CellCounts> auto& counts) { wire(counts.place, counts.list); }
void wire_fields(auto& wire, WireOf<BlameParcel> auto& parcel) { wire(parcel.counts, parcel.rows); }

using RuleCountings = std::vector<std::pair<RuleId, blame::Counting>>;

// Takes an Assignment, RuleCountings and the number of homes. Gives parcels, which bring their rows where the counting
// is factorised. For rules that are listed, which must then be all of them, it gives edges for merge_edges.
void blame_blocks(Task& task, const Agenda& agenda);

// Takes edges, equal ones together, and the number of homes. Gives parcels.
void merge_edges(Task& task);

// Takes pieces of sources and the number of homes. Gives parcels with all their rows.
void deal_cells(Task& task, const Agenda& agenda);

}  // namespace limno::cluster::detect
