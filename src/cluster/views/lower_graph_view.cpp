#include "cluster/views/lower_graph_view.h"

#include "engine/derive/graph_union.h"
#include "rules/derivation.h"
#include "rules/sparql/graph_view.h"
#include "rules/sparql/lower.h"

namespace limno::cluster {
namespace {

ir::RelationId append_derived(ir::Program& program, std::string name, Schema schema, ir::Derivation derivation) {
  program.relations.push_back({.name = std::move(name),
                               .schema = std::move(schema),
                               .derivation = std::make_shared<const ir::Derivation>(std::move(derivation))});
  return static_cast<ir::RelationId>(program.relations.size() - 1);
}

ir::RelationId one_graph_of(std::span<const ir::RelationId> sources, ir::Program& program) {
  if (sources.size() == 1) return sources.front();
  const std::vector<ir::RelationId> graphs(sources.begin(), sources.end());
  for (ir::RelationId id = 0; id < program.relations.size(); ++id) {
    const auto& derivation = program.relations[id].derivation;
    const auto* const united = derivation ? std::get_if<ir::GraphUnion>(&derivation->step) : nullptr;
    if (united != nullptr && united->graphs == graphs) return id;
  }
  return append_derived(program, "", program.relations[graphs.front()].schema, {ir::GraphUnion{graphs}});
}

}  // namespace

GraphFacts united_facts(std::span<const ir::RelationId> graphs, Shapes shapes) {
  std::vector<TablePtr> tables;
  for (const ir::RelationId id : graphs) tables.push_back(empty_piece(shapes[id]).table);
  return limno::united_facts(tables);
}

LoweredGraphView lower_graph_view(const syntax::View& view, std::span<const ir::RelationId> sources, Shapes shapes,
                                  ir::Program& program, const Value& now) {
  LoweredGraphView lowered{.graph = one_graph_of(sources, program)};
  lowered.solutions = sparql::lower(view.graph->query, lowered.graph, united_facts(sources, shapes), program, now);
  lowered.view = append_derived(program, view.name.text, program.relations[lowered.solutions].schema,
                                {ir::Cells{lowered.solutions}});
  return lowered;
}

}  // namespace limno::cluster
