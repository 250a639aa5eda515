#pragma once

#include <map>
#include <optional>

#include "engine/delta/neighbourhood.h"
#include "engine/delta/walk/hop.h"

namespace limno::probing {

using NodeId = std::size_t;  // an atom of the query or of a subquery. The query's own come first, in their order.

// An atom in one case of its scope, and its strongest tie to the atoms before it or outside it.
struct Step {
  NodeId node = 0;
  ir::Exprs filter;  // over variable 0
  std::string filter_fingerprint;
  std::optional<NodeId> parent;  // none for the first atom of all
  Hop from_parent, to_parent;
};

// The query or a subquery. Each case lists all its atoms, parents first, so it is a spanning tree of their ties.
struct Scope {
  std::vector<NodeId> nodes;
  std::vector<std::vector<Step>> cases;
  std::vector<Scope> subqueries;
};

// How to walk a query. It depends on no data, so that the indexes which it needs can be built beforehand.
struct Route {
  Route(const WatchedQuery& query, const ir::Program& program);

  Scope top;
  std::vector<ir::RelationId> relations;                    // of each node
  std::map<ir::RelationId, std::vector<ColumnId>> columns;  // of each relation that is read
  std::vector<IndexSpec> indexes;
  bool weighs_whole_columns = false;  // a similarity does, so that any row bears on every answer
};

}  // namespace limno::probing
