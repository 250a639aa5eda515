#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace limno::cluster::planning {

struct Deal {
  std::vector<std::uint32_t> partitions;  // as the costs
  std::vector<std::uint32_t> cell_ends;   // as Plan::cell_ends
  double longest = 0;                     // the load of the busiest partition
};

// Each cost, dearest first, goes to the partition that has least so far. Then the cells of the light keys, which cost
// `light` in all, level the partitions as water would.
Deal deal(std::span<const double> costs, double light, std::size_t partitions);

}  // namespace limno::cluster::planning
