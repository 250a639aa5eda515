#pragma once

#include <cstdint>

#include "exchange/core/reduction.h"

namespace limno::warehouse {

// Asks of each open fact, from the last to the first, whether its block has an image without it. The fact is then
// dropped or frozen, unless the budget ran out.
void fold_open_facts(Reduction& reduction, std::uint64_t budget, const Context& context);

}  // namespace limno::warehouse
