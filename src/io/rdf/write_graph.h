#pragma once

#include <filesystem>

#include "base/context.h"
#include "table/table.h"

namespace limno::rdf {

// Whether it ends in .nt or .nq, in any letter case.
bool is_graph_output(const std::filesystem::path& path);

// As canonical N-Triples or N-Quads, by the extension. Throws Error for a table that is no graph, and rather than lose
// the names of graphs.
void write_graph(const std::filesystem::path& path, const Table& table, const Context& context);

}  // namespace limno::rdf
