#pragma once

#include <map>
#include <span>
#include <vector>

#include "api/loaded_rules.h"
#include "rules/sparql/doubts.h"

namespace limno {

// Throws Error unless what a `sparql` view reads under this name is a graph.
void require_graph(const syntax::Name& name, const ir::Relation& relation, bool holds_triples);

ComputedGraphView describe_graph_view(const syntax::View& view, const sparql::Doubts& doubts);

// Computes `sparql` views as the binder comes to them, since the types of their columns depend on their values.
class GraphViews {
 public:
  // It reads `loaded.sources`, and adds to `loaded.tables` and `loaded.graph_views`.
  GraphViews(LoadedRules& loaded, const Job& job) : loaded_(loaded), job_(job) {}

  // A GraphViewMaker.
  void add(const syntax::View& view, std::span<const ir::RelationId> sources, ir::Program& program);

  // Makes `loaded.tables` as long as the program, with the table of every source.
  void list_tables(const ir::Program& program);

 private:
  ir::RelationId unite(std::span<const ir::RelationId> sources, ir::Program& program);
  void compute(ir::RelationId id, const ir::Program& program);

  LoadedRules& loaded_;
  const Job& job_;
  std::map<std::vector<ir::RelationId>, ir::RelationId> unions_;
};

}  // namespace limno
