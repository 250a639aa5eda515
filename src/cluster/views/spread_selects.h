#pragma once

#include <string>
#include <vector>

#include "cluster/pieces/relation.h"
#include "cluster/plan/exchange.h"
#include "rules/program.h"

namespace limno::cluster {

struct ViewOrder {
  ir::RelationId id = 0;
  std::string title;  // for people: "the view 'open_orders'"
  std::vector<ir::Select> selects;
  bool distinct = false;    // across all the selects
  bool traced = true;       // else its rows have no lineage
  std::string_view recipe;  // for selects that hold a similarity, which are then the program's
};

// Computes a view on the cluster. `supplies` has all that it reads, and its own name and schema.
// Throws Error if a select cannot be distributed, or fails.
Relation spread_selects(Cluster& cluster, ViewOrder view, const Supplies& supplies, const Context& context);

}  // namespace limno::cluster
