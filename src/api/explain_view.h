#pragma once

#include <string>
#include <vector>

#include "engine/engine.h"

namespace limno {

// The steps that compute a `sparql` view, each with its number of rows, as indented lines.
std::vector<std::string> explain_graph_view(ir::RelationId view, const ir::Program& program, Engine& engine);

}  // namespace limno
