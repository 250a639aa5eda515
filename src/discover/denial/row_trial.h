#pragma once

#include <optional>

#include "discover/denial/pair_rule.h"

namespace limno::discovery::denial {

// Judges a rule by rows, which are independent as pairs are not. The rows that must go for it to hold are compared with
// those that must go once one predicate's column is shuffled, for each predicate in turn.
// Gives the logarithm of the chance that the weakest predicate does so well by accident, if the rule holds.
std::optional<double> try_on_rows(Search& search, const Readings& readings, const PairRule& rule);

}  // namespace limno::discovery::denial
