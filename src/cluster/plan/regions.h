#pragma once

#include <vector>

#include "cluster/plan/costs.h"
#include "cluster/plan/plan.h"
#include "cluster/plan/statistics.h"

namespace limno::cluster::planning {

// Some rows of one leg, as the statistics show them.
struct LegSample {
  const Sketch* sketch = nullptr;
  std::vector<std::uint32_t> items;  // in its sample
  double rows = 0;
};

// The rows are taken to agree in `key`, if there is one.
Spread spread_of(const Outline& outline, std::span<const LegSample> legs, std::optional<std::uint32_t> key);

// A region whose grids have room for their partitions.
struct CutRegion {
  Region region;
  std::vector<double> block_costs;  // by grid
  std::size_t blocks = 0;
  double cost = 0;
};

// Finds the cheapest way to cut one region into blocks of a given cost. It is asked for rising costs.
class RegionCutter {
 public:
  // Without `may_copy_keys` only hashes cut it, so the rows of one key stay together.
  RegionCutter(const Outline& outline, std::vector<LegSample> legs, std::optional<std::uint32_t> key,
               bool may_copy_keys);

  // Left whole.
  double cost() const { return cost_; }
  CutRegion cut(double block_cost, std::size_t most_blocks);

 private:
  // One side of an order: its sampled numbers in rising order, each with its place in LegSample::items.
  struct Sorted {
    std::vector<std::uint64_t> numbers;
    std::vector<std::uint32_t> places;
  };
  static Sorted sorted(const LegSample& leg, FeatureId feature);
  void sort_samples();

  void add_grid(CutRegion& cut, std::span<const double> rows) const;
  CutRegion cut_into_ranges(std::uint32_t order, std::size_t count) const;
  std::vector<double> rows_within_fences(std::size_t leg, const Ranges& ranges) const;

  const Outline& outline_;
  std::vector<LegSample> legs_;
  std::vector<double> rows_;  // by leg
  Spread spread_;
  GridLimits limits_;
  double cost_ = 0;

  std::vector<std::uint32_t> cut_orders_;          // those that are still worth trying
  std::vector<Sorted> floors_, ceilings_;          // by order
  std::vector<std::vector<std::uint32_t>> ranks_;  // by order and place, in `floors_`
};

}  // namespace limno::cluster::planning
