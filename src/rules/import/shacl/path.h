#pragma once

#include <string>

#include "rules/import/shacl/shapes_graph.h"
#include "rules/import/shacl/spelling.h"

namespace limno::importer::shacl {

struct Path {
  enum class Binding : std::uint8_t { alternative, sequence, inverse, repeated, primary };  // loosest first

  std::string text;   // in SPARQL; empty for a node shape
  std::string label;  // for the names of rules
  Binding binding = Binding::primary;
  bool may_stay = false;  // it leads from every node to itself
};

// The shape's sh:path. Refuses one that is malformed.
Path path_of(const std::string& shape, const ShapesGraph& graph, Spelling& spelling);

}  // namespace limno::importer::shacl
