#pragma once

#include <span>
#include <vector>

#include "cluster/plan/hashing.h"
#include "cluster/plan/plan.h"
#include "cluster/task.h"

namespace limno::cluster::planning {

using Rows = std::span<const RowId>;

// Learns where the rows of one leg are needed. Rows rise within a call, and no block is named twice.
class Destinations {
 public:
  virtual ~Destinations() = default;

  // Row i is in the block of light keys of partitions[i], if there is a partition with that number.
  virtual void light(Rows rows, std::span<const std::uint32_t> partitions) = 0;
  // They are in that of every partition.
  virtual void everywhere(Rows rows) = 0;
  virtual void block(const Region& region, const Grid& grid, std::size_t block, Rows rows) = 0;
};

// Where a row goes depends on the plan and the row alone. So the sender asks which partitions need it, and the receiver
// asks again to find its blocks.
class Router {
 public:
  explicit Router(const Plan& plan);

  // Rows that are marked in `is_slim`, if it is not empty, are left out unless the layout takes them.
  void route(const Layout& layout, std::size_t leg, PieceScanner& scanner, Destinations& destinations,
             std::span<const std::uint8_t> is_slim = {}) const;

 private:
  void find_targets(const Layout& layout, Rows rows, const Numbers& hashes, std::span<std::uint32_t> targets) const;

  const Plan& plan_;
  std::vector<std::uint32_t> cells_;  // the partition of each
  std::vector<KeyFilter> key_sets_;
};

// From pieces, gives records for the shuffle that have each row once for each partition that needs it.
void route_task(Task& task);

}  // namespace limno::cluster::planning
