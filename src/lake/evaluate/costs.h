#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>
#include <vector>

#include "lake/evaluate/outcome.h"

namespace limno::lake {

// Charges the time that passes, and the memory that the process holds meanwhile, to one step after another.
class Costs {
 public:
  Costs();

  // Charges all since the last call. `step` is a literal; one that comes again adds to its first entry.
  void charge(std::string_view step);

  const std::vector<StepCost>& steps() const { return steps_; }

 private:
  std::vector<StepCost> steps_;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
  std::size_t held_, peak_;  // bytes at that time, and the most ever
};

}  // namespace limno::lake
