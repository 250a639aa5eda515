#pragma once

#include "rules/binder/catalog.h"

namespace limno::binder {

// Appends a rule for each map, which says that the real tables satisfy it. The mapping has been bound.
void add_map_checks(const syntax::File& file, const Catalog& catalog, BoundProgram& binding);

}  // namespace limno::binder
