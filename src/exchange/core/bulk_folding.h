#pragma once

#include "exchange/core/reduction.h"

// Steps that settle many blocks at once, with no search for each.
namespace limno::warehouse {

// Drops each block that is an earlier one with its free unknowns renamed and its facts in the same order.
void drop_twin_blocks(Reduction& reduction, const Context& context);

// Folds or freezes each crowd of blocks for which one join is cheaper than their searches.
void fold_crowds(Reduction& reduction, const Context& context);

}  // namespace limno::warehouse
