#pragma once

#include <string>
#include <vector>

#include "rules/import/shacl/constraints.h"

namespace limno::importer::shacl {

// The nodes that a shape is checked on.
struct Foci {
  // The pattern that binds a variable to them. `level` picks the names of its own variables.
  std::function<std::string(const std::string& variable, int level)> pattern;
  std::vector<std::string> named_nodes;  // see Scope
  std::string words;                     // "ex:Person"
};

// Whether this gives its subject a target, which a class that is also a shape does by its type.
bool declares_target(const Triple& clause, const ShapesGraph& graph);

// Nothing if no target is left after those that `on_skip` is told of.
std::optional<Foci> targets_of(const std::string& shape, const ShapesGraph& graph, Spelling& spelling,
                               const Constraints::OnSkip& on_skip);

// The values that `path` leads to from `parents`.
Foci values_of(const Foci& parents, const Path& path);

}  // namespace limno::importer::shacl
