#include "cluster/plan/planner.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "cluster/plan/dealing.h"
#include "cluster/plan/demand.h"

namespace limno::cluster::planning {
namespace {

// Nanoseconds. Dearer blocks are cut even where it saves no time, for the memory that they would take.
constexpr double dearest_block = 2e10;
// A key that costs this part of a partition's share is dealt by name.
constexpr double listed_part = 1.0 / 32;
constexpr std::size_t blocks_for_partition = 4;
// The counts of cut blocks are merged in a further shuffle and stage, which take as long as this many least blocks.
constexpr double merging_blocks = 25;

class Planner {
 public:
  Planner(std::vector<Demand> demands, const PlanOptions& options, std::size_t partitions)
      : demands_(std::move(demands)), options_(options), partitions_(partitions) {
    std::vector<Unit> keys;
    double total = 0;
    for (std::size_t i = 0; i < demands_.size(); ++i) {
      const Demand& demand = demands_[i];
      for (const Demand::Key& key : demand.keys) {
        keys.push_back({i, key.hash, key.cost, key.is_frequent});
        total += key.cost;
      }
      if (demand.layout.key) continue;
      RegionCutter cutter(demand.layout.outline, demand.legs, std::nullopt, options.split_heavy_blocks);
      total += cutter.cost();
      units_.push_back({.demand = i, .cost = cutter.cost(), .cutter = add_cutter(std::move(cutter))});
    }
    const double share = total / static_cast<double>(partitions);
    least_block_ =
        options.block_cost.value_or(std::max({std::min(share / 2, dearest_block), options.least_block_cost, 1.0}));
    list_keys(std::move(keys), std::min(share * listed_part, least_block_));
  }

  // Smaller blocks balance better, but copy more rows. So rising sizes are tried, and each is dealt out.
  void lay_out(Plan& plan, const Context& context) && {
    Trial best = try_blocks_of(least_block_);
    const double dearest = std::accumulate(units_.begin(), units_.end(), 0.0, [](double most, const Unit& unit) {
      return unit.cutter ? std::max(most, unit.cost) : most;
    });
    const double step = partitions_ <= 64 ? 1.15 : 1.3;
    for (double size = least_block_;
         !options_.block_cost && size < std::min({dearest, best.deal.longest, dearest_block});) {
      context.check_cancelled();
      Trial trial = try_blocks_of(size *= step);
      if (trial.score < best.score) best = std::move(trial);
    }
    if (!options_.block_cost && dearest > least_block_ && dearest <= dearest_block) {
      Trial whole = try_blocks_of(dearest);
      if (whole.score < best.score + merging_blocks * options_.least_block_cost) best = std::move(whole);
    }
    record(std::move(best), plan);
  }

 private:
  // A listed key, or all of an outline that has no key.
  struct Unit {
    std::size_t demand = 0;
    std::uint32_t hash = 0;
    double cost = 0;
    bool is_frequent = false;
    std::optional<std::size_t> cutter;
  };
  struct Trial {
    std::vector<std::optional<Region>> regions;  // by unit; none for a key that stays whole
    std::vector<std::size_t> first_items;        // by unit, in the deal
    Deal deal;
    double score = 0;
  };

  std::size_t add_cutter(RegionCutter cutter) {
    cutters_.push_back(std::move(cutter));
    return cutters_.size() - 1;
  }

  // A hash is listed for all the outlines that have it or for none, so that its rows can share a partition.
  void list_keys(std::vector<Unit> keys, double least_cost) {
    std::ranges::stable_sort(keys, {}, &Unit::hash);
    for (auto first = keys.begin(); first != keys.end();) {
      const auto end = std::find_if(first, keys.end(), [&](const Unit& key) { return key.hash != first->hash; });
      double trusted = 0;
      for (auto key = first; key != end; ++key) trusted += key->is_frequent ? key->cost : 0;
      for (Unit& key : std::span(first, end)) {
        if (trusted <= least_cost) {
          light_ += key.cost;
          continue;
        }
        if (const Demand& demand = demands_[key.demand]; key.cost > least_block_ && options_.split_heavy_blocks)
          key.cutter = add_cutter({demand.layout.outline, demand.legs_of(key.hash), demand.layout.key, true});
        units_.push_back(key);
      }
      first = end;
    }
  }

  Trial try_blocks_of(double block_cost) {
    Trial trial;
    std::vector<double> costs;
    const Unit* open = nullptr;  // the whole key whose item is the last
    for (const Unit& unit : units_) {
      const bool is_key = demands_[unit.demand].layout.key.has_value();
      std::optional<Region>& region = trial.regions.emplace_back();
      if (unit.cutter && (!is_key || unit.cost > block_cost)) {
        CutRegion cut = cutters_[*unit.cutter].cut(block_cost, blocks_for_partition * partitions_);
        if (!is_key || cut.blocks > 1) {
          trial.first_items.push_back(costs.size());
          for (std::size_t grid = 0; grid < cut.block_costs.size(); ++grid)
            costs.insert(costs.end(), cut.region.grids[grid].partitions.size(), cut.block_costs[grid]);
          region = std::move(cut.region);
          open = nullptr;
          continue;
        }
      }
      if (open == nullptr || open->hash != unit.hash || costs.back() + unit.cost > block_cost) costs.push_back(0);
      costs.back() += unit.cost;
      trial.first_items.push_back(costs.size() - 1);
      open = &unit;
    }
    trial.deal = deal(costs, light_, partitions_);
    // Of two that end at about the same time, the one with less work is better.
    const double mean = std::accumulate(costs.begin(), costs.end(), light_) / static_cast<double>(partitions_);
    trial.score = trial.deal.longest + mean / 4;
    return trial;
  }

  void record(Trial trial, Plan& plan) {
    std::vector<std::uint32_t> next_blocks(demands_.size(), 1);
    for (std::size_t i = 0; i < units_.size(); ++i) {
      Layout& layout = demands_[units_[i].demand].layout;
      const std::uint32_t* partition = trial.deal.partitions.data() + trial.first_items[i];
      const auto region = static_cast<std::uint32_t>(partitions_ + layout.regions.size());
      if (layout.key) layout.listed.emplace_back(units_[i].hash, trial.regions[i] ? region : *partition);
      if (!trial.regions[i]) continue;
      for (Grid& grid : layout.regions.emplace_back(std::move(*trial.regions[i])).grids) {
        grid.first_block = next_blocks[units_[i].demand];
        next_blocks[units_[i].demand] += grid.partitions.size();
        for (std::uint32_t& own : grid.partitions) own = *partition++;
      }
    }
    plan.cell_ends = std::move(trial.deal.cell_ends);
    for (Demand& demand : demands_) plan.layouts.push_back(std::move(demand.layout));
  }

  std::vector<Demand> demands_;
  const PlanOptions& options_;
  std::size_t partitions_;
  double least_block_ = 0, light_ = 0;
  std::vector<Unit> units_;  // keys with one hash are side by side
  std::vector<RegionCutter> cutters_;
};

}  // namespace

void lay_out(std::span<const Outline> outlines, const Statistics& statistics, const PlanOptions& options, Plan& plan,
             const Context& context) {
  KeySets key_sets;
  std::vector<Demand> demands;
  for (const Outline& outline : outlines) {
    context.check_cancelled();
    if (auto demand = demand_of(outline, statistics, plan.partitions, key_sets)) demands.push_back(std::move(*demand));
  }
  plan.key_sets = std::move(key_sets).take();
  Planner(std::move(demands), options, plan.partitions).lay_out(plan, context);
}

void lay_out_whole(std::span<const Outline> outlines, Plan& plan) {
  for (const Outline& outline : outlines) {
    const Grid grid{std::vector<std::uint32_t>(outline.dimensions, 1), {0}, 1};
    plan.layouts.push_back({.outline = outline, .regions = {{.grids = {grid}}}});
  }
}

}  // namespace limno::cluster::planning
