#pragma once

#include <span>

#include "table/graph.h"

namespace limno {

// The facts of the ir::GraphUnion of these graphs, which a query needs before that is computed.
GraphFacts united_facts(std::span<const TablePtr> graphs);

}  // namespace limno
