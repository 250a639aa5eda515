#pragma once

#include "engine/delta/rule_counts.h"

// The key groups of a rule with a dependency.
namespace limno::upkeep {

// Sets the excess and the number of key groups in `state`, whose other totals are up to date. With `whole`, `moved` has
// every violating row.
void update_key_groups(const RuleInputs& inputs, Versions& versions, const CountChanges& moved, bool whole,
                       RuleState& state);

// Sets the examples and the key groups, with rows by their numbers, from the groups of the rows in most violations.
void describe_key_groups(const ir::Rule& rule, const ir::Program& program, const StoredRelation& stored,
                         const StoredCounts& counts, std::size_t wanted, Detection& detection, const Context& context);

// The rows of the examples and of the key groups.
void for_shown_rows(Detection& detection, const std::function<void(std::size_t atom, RowId& row)>& use);

}  // namespace limno::upkeep
