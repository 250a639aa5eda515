#include "lake/evaluate/costs.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "base/system_memory.h"

namespace limno::lake {
namespace {

std::size_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

}  // namespace

Costs::Costs() : held_(resident_memory().total), peak_(peak_resident_bytes()) {}

void Costs::charge(std::string_view step) {
  auto cost = std::ranges::find(steps_, step, &StepCost::name);
  if (cost == steps_.end()) cost = steps_.insert(cost, {.name = step});
  const auto now = std::chrono::steady_clock::now();
  cost->seconds += std::chrono::duration<double>(now - std::exchange(since_, now)).count();
  // The system keeps one peak for the process's whole life. If that has risen, it is this step's.
  const std::size_t held = resident_memory().total, peak = peak_resident_bytes();
  cost->memory = std::max({cost->memory, held_, held, peak > peak_ ? peak : 0});
  held_ = held;
  peak_ = peak;
}

}  // namespace limno::lake
