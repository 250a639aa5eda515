#pragma once

#include <span>

#include "base/context.h"
#include "rules/program.h"
#include "table/table.h"

namespace limno::sparql {

// `=` rounds a number that meets an xsd:float or an xsd:double, so the keys that `lower` joins on keep only the digits
// of a float, and long ids share them. This gives the keys in the relations from `first` on all the digits that they
// can have, given the numbers in those relations and in the graphs that they read.
void sharpen_value_keys(ir::Program& program, ir::RelationId first, std::span<const TablePtr> graphs,
                        const Context& context);

}  // namespace limno::sparql
