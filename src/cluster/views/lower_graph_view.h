#pragma once

#include <span>

#include "cluster/pieces/shape.h"
#include "rules/program.h"
#include "rules/syntax.h"

namespace limno::cluster {

struct LoweredGraphView {
  ir::RelationId graph = 0;  // its source, or the union of several
  ir::RelationId solutions = 0;
  ir::RelationId view = 0;  // the last relation; its schema is that of the terms until they are typed
};

// Appends the relations of a `sparql` view over graphs, alike on the driver and in tasks, without looking at any row.
LoweredGraphView lower_graph_view(const syntax::View& view, std::span<const ir::RelationId> sources, Shapes shapes,
                                  ir::Program& program, const Value& now);

GraphFacts united_facts(std::span<const ir::RelationId> graphs, Shapes shapes);

}  // namespace limno::cluster
