#pragma once

#include <vector>

#include "engine/detection.h"
#include "report/check_report.h"
#include "report/rule_rows.h"

namespace limno {

// Fills in what the engine found: status, counts, examples and notes. If `report` has baseline counts, they are heeded.
// `computed` is empty, or holds for each example the values of the rule's aggregates.
// `table_rows` is the size of the rule's relations together, where `rows` holds only some of them.
void describe_rule(RuleReport& report, const ir::Program& program, const RuleRows& rows, const Detection& detection,
                   const std::vector<ShownCells>& computed, std::optional<std::uint64_t> table_rows = std::nullopt);

// For each table of the rule. It takes a pass over the rows that are in violations.
std::vector<RowSpread> row_spreads(const RuleRows& rows, const Detection& detection);

// The rows of `relation` that any variable takes in a violation, in rising order.
Buffer<RowId> violating_rows(const RuleRows& rows, const Detection& detection, ir::RelationId relation);

// The relations that the rule's variables range over, each once.
std::vector<ir::RelationId> relations_of(const ir::Rule& rule);

}  // namespace limno
