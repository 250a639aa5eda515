#pragma once

#include "engine/delta/rule_delta.h"

// Keeps up the counts of rows that a rule skips, passes over for a misfit, or applies to.
namespace limno::upkeep {

// Sets the parts of `state` that tell when misfits have to be counted afresh.
void start_passed_over(const ir::Rule& rule, const ir::Program& program, Engine& engine, RuleState& state);

// With `afresh` the rule has changed. `whole_tables` are any that hold all of a relation's new rows, to save reading
// them.
void update_passed_over(const RuleInputs& inputs, bool afresh, std::span<const TablePtr> whole_tables, RuleState& state,
                        const Context& context);

// For a rule that has not changed.
void update_eligible_rows(const RuleInputs& inputs, RuleState& state, const Context& context);

}  // namespace limno::upkeep
