#include "discover/graphs/search.h"

namespace limno::discovery {
namespace graphs {

Search::Search(const MinedGraph& mined, Mining& settings)
    : graph(mined),
      mining(settings),
      triples(*mined.table, settings.context),
      ontology(triples, settings.context),
      writer(mined, triples),
      scopes(triples, ontology, writer, settings) {
  for (PropertyId id = 0; id < triples.properties().size(); ++id) {
    if (!triples.edges(id).empty() && !is_schema_term(triples.properties()[id].name)) properties.push_back(id);
  }
}

bool Search::affords(std::size_t steps) const {
  mining.context.check_cancelled();
  return mining.budget.spend(steps);
}

}  // namespace graphs

Candidates mine_graph(const MinedGraph& graph, Mining& mining) {
  if (graph.table->rows == 0) return {};
  graphs::Search search(graph, mining);
  graphs::state_declared(search);
  graphs::mine_link_shapes(search);
  graphs::mine_linked_values(search);
  graphs::mine_stars(search);
  search.claims.write(search.scopes, search.writer);
  graphs::mine_star_tables(search);
  return std::move(search.writer).finish();
}

}  // namespace limno::discovery
