#pragma once

#include "engine/delta/rule_delta.h"

namespace limno::upkeep {

// Violations of a rule with atoms, by their rows' numbers, found around the rows that have the highest stored counts.
std::vector<Example> find_examples(const ir::Rule& rule, const ir::Program& program, StoredRelations stored,
                                   std::span<const StoredCounts* const> counts, std::size_t wanted,
                                   const Context& context);

}  // namespace limno::upkeep
