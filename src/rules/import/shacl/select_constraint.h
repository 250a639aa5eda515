#pragma once

#include <string>

#include "rules/import/shacl/targets.h"
#include "rules/sparql/syntax.h"

namespace limno::importer::shacl {

// The query for the value of an sh:sparql. SHACL runs its query once for each focus, with $this bound beforehand; here
// it runs once and is joined with the foci, so a query for which that might differ is refused.
std::string select_constraint(const std::string& constraint, const Foci& foci, const Path& path,
                              const ShapesGraph& graph, const Spelling& spelling);

// Refuses a query with a mistake, or one that is too large.
sparql::Query parsed(const std::string& query, const Spelling& spelling);

}  // namespace limno::importer::shacl
