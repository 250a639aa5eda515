#pragma once

#include "exchange/core/reduction.h"

namespace limno::warehouse {

// Drops each block that is an earlier one with its free unknowns renamed and its facts in the same order.
void drop_twin_blocks(Reduction& reduction, const Context& context);

// Settles crowds of small blocks that differ only in their constants, and in which no fact alone is selective, as in
// a keyless star with its own copy of each dimension for every row. One join finds the images of them all, where a
// search for each would read the same long lists again and again.
void fold_blocks_by_shape(Reduction& reduction, const Context& context);

}  // namespace limno::warehouse
