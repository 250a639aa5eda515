#include "cluster/plan/dealing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <queue>

namespace limno::cluster::planning {
namespace {

constexpr std::size_t cells_for_partition = 128;

double water_level(std::vector<double> loads, double water) {
  std::ranges::sort(loads);
  for (std::size_t under = 1;; ++under) {
    water += loads[under - 1];
    const double level = water / static_cast<double>(under);
    if (under == loads.size() || level <= loads[under]) return level;
  }
}

}  // namespace

Deal deal(std::span<const double> costs, double light, std::size_t partitions) {
  std::vector<std::size_t> dearest(costs.size());
  std::iota(dearest.begin(), dearest.end(), 0);
  std::ranges::stable_sort(dearest, std::greater(), [&](std::size_t item) { return costs[item]; });
  using Load = std::pair<double, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> idlest;
  for (std::uint32_t partition = 0; partition < partitions; ++partition) idlest.emplace(0, partition);

  Deal result{.partitions = std::vector<std::uint32_t>(costs.size())};
  std::vector<double> loads(partitions);
  for (const std::size_t item : dearest) {
    const std::uint32_t partition = result.partitions[item] = idlest.top().second;
    idlest.pop();
    idlest.emplace(loads[partition] += costs[item], partition);
  }
  result.longest = std::max(std::ranges::max(loads), water_level(loads, light));

  // There may be keys that no sample showed, so the cells are never taken to be free.
  const double water = std::max({light, std::accumulate(loads.begin(), loads.end(), 0.0) / 50, 1.0});
  const double level = water_level(loads, water);
  const auto cells = static_cast<double>(std::bit_ceil(cells_for_partition * partitions));
  double poured = 0;
  for (const double load : loads) {
    poured += std::max(0.0, level - load);
    result.cell_ends.push_back(static_cast<std::uint32_t>(std::min(cells, std::round(poured / water * cells))));
  }
  result.cell_ends.back() = static_cast<std::uint32_t>(cells);
  return result;
}

}  // namespace limno::cluster::planning
