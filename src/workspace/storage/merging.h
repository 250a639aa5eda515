#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace limno::storage {

// How many of the last runs to merge into one, given their sizes, which fall, and that of the change in hand. A run
// joins the smaller ones when they come to half its size, so each item is rewritten a logarithmic number of times. A
// merge that would cost far more than the change waits for a larger change, unless the runs have become many.
inline std::size_t runs_to_merge(std::span<const std::size_t> sizes, std::size_t change) {
  constexpr std::size_t few_runs = 4, many_runs = 12;
  constexpr std::size_t trifle = 4096, small = 65536, work_per_change = 16;
  const std::size_t budget = sizes.size() <= few_runs ? trifle : std::max(small, work_per_change * change);
  std::size_t count = 0, gathered = 0;
  for (std::size_t taken = 1; taken <= sizes.size(); ++taken) {
    const std::size_t size = sizes[sizes.size() - taken];
    const bool is_base = taken == sizes.size() && size > small;
    if (sizes.size() <= many_runs && (is_base || gathered + size > budget)) break;
    if (size <= 2 * gathered) count = taken;
    gathered += size;
  }
  return count;
}

}  // namespace limno::storage
