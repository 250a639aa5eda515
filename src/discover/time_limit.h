#pragma once

#include <functional>

#include "base/context.h"
#include "discover/miner.h"

namespace limno::discovery {

// Runs `work` with a context that is also cancelled at `deadline`. Gives false if that is what ended it.
bool run_until(Budget::Clock::time_point deadline, const Context& context,
               const std::function<void(const Context&)>& work);

}  // namespace limno::discovery
