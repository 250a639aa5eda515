#pragma once

#include <string>
#include <vector>

#include "rules/import/shacl/shapes_graph.h"

// How shapes refer to each other.
namespace limno::importer::shacl {

bool is_deactivated(const std::string& shape, const ShapesGraph& graph);

// Refuses `other`, which `clause` names, if it is no shape or leads back to the clause's own shape. A cycle is cut
// where it is not at sh:property if it can be, so that the other constraints of a property shape stay.
void check_reference(const Triple& clause, const std::string& other, const ShapesGraph& graph);

// The qualified value shapes of the other property shapes of this one's parents.
std::vector<std::string> sibling_shapes(const std::string& shape, const ShapesGraph& graph);

}  // namespace limno::importer::shacl
