#pragma once

#include <span>
#include <vector>

#include "discover/denial/pair_rule.h"
#include "discover/denial/row_rules.h"

namespace limno::discovery::denial {

// Rules on two rows, of at most four predicates, that are neither keys nor dependencies. The comparisons say which
// columns are the ends of spans; rules that follow from the equations are left out.
std::vector<PairRule> find_pair_rules(Search& search, std::span<const ColumnId> quantities,
                                      std::span<const Comparison> comparisons, std::span<const Equation> equations);

}  // namespace limno::discovery::denial
