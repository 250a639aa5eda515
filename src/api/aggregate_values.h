#pragma once

#include <vector>

#include "engine/engine.h"
#include "report/check_report.h"

namespace limno {

struct MaintainedProgram;

// Those of the rule that an example shows.
ir::Exprs shown_aggregates(const ir::Rule& rule);

// For each example, what the rule's aggregates come to: "total = 30" says little until one sees that the sum is 28.
// Empty for a rule that has none. `tables` is what an Engine for `program` takes, or else one for `maintained`.
std::vector<ShownCells> aggregate_values(const ir::Program& program, const std::vector<TablePtr>& tables,
                                         const ir::Rule& rule, const std::vector<Example>& examples,
                                         const Context& context, const MaintainedProgram* maintained = nullptr);

}  // namespace limno
