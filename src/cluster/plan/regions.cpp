#include "cluster/plan/regions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace limno::cluster::planning {
namespace {

// Fewer sampled rows say too little of a range.
constexpr std::size_t least_range_sample = 8;

// As in a box plot: as far below the first eighth of these ranks as that is below their middle.
std::optional<std::uint32_t> rank_of_fence(std::vector<std::uint32_t>& ranks) {
  const auto middle = ranks.begin() + std::ssize(ranks) / 2, low = ranks.begin() + std::ssize(ranks) / 8;
  std::ranges::nth_element(ranks, middle);
  std::nth_element(ranks.begin(), low, middle);
  const std::uint32_t margin = *middle - *low + 2;
  return *low > margin ? std::optional(*low - margin) : std::nullopt;
}

}  // namespace

Spread spread_of(const Outline& outline, std::span<const LegSample> legs, std::optional<std::uint32_t> key) {
  Spread spread{.commonest = {legs.size(), std::vector<double>(outline.dimensions)},
                .agreement = std::vector<double>(outline.keyed, 1)};
  for (std::uint32_t dimension = 0; dimension < outline.keyed; ++dimension) {
    for (std::size_t leg = 0; leg < legs.size() && key != dimension; ++leg) {
      if (!outline.legs[leg].has(dimension) || legs[leg].items.size() < 2) continue;
      const auto sample = legs[leg].sketch->sample(outline.legs[leg].keys[dimension]);
      std::vector<std::uint64_t> hashes;
      for (const std::uint32_t item : legs[leg].items) hashes.push_back(sample[item]);
      std::ranges::sort(hashes);
      double repeats = 0, most = 0, pairs = 0;
      for (std::size_t i = 1; i < hashes.size(); ++i) {
        repeats = hashes[i] == hashes[i - 1] ? repeats + 1 : 0;
        most = std::max(most, repeats);
        pairs += 2 * repeats;
      }
      const auto size = static_cast<double>(hashes.size());
      spread.commonest[leg][dimension] = most / (size - 1);
      const double agreement = std::max(pairs / (size * (size - 1)), 1 / legs[leg].rows);
      spread.agreement[dimension] = std::min(spread.agreement[dimension], agreement);
    }
  }
  return spread;
}

RegionCutter::RegionCutter(const Outline& outline, std::vector<LegSample> legs, std::optional<std::uint32_t> key,
                           bool may_copy_keys)
    : outline_(outline), legs_(std::move(legs)), spread_(spread_of(outline, legs_, key)) {
  for (const LegSample& leg : legs_) rows_.push_back(leg.rows);
  cost_ = choose_grid(outline, rows_, spread_, {}).block_cost;
  for (std::uint32_t dimension = 0; dimension < (may_copy_keys ? outline.dimensions : outline.keyed); ++dimension) {
    if (key != dimension) limits_.dimensions.push_back(dimension);
  }
  if (!may_copy_keys) return;
  cut_orders_.resize(outline.orders.size());
  std::iota(cut_orders_.begin(), cut_orders_.end(), 0);
}

CutRegion RegionCutter::cut(double block_cost, std::size_t most_blocks) {
  limits_.block_cost = block_cost;
  limits_.blocks = most_blocks;
  CutRegion best;
  add_grid(best, rows_);
  if (cost_ <= block_cost || cut_orders_.empty()) return best;
  const std::size_t most_ranges = std::min(most_blocks, legs_[outline_.anchor].items.size() / least_range_sample);
  if (most_ranges < 2) return best;
  if (floors_.empty()) sort_samples();

  // A grid that ran out of blocks is cheap only because it has not done its job.
  const auto badness = [&](const CutRegion& cut) {
    return cut.cost * std::max(1.0, std::ranges::max(cut.block_costs) / block_cost);
  };
  // As many ranges as blocks suit orders that prune well, and fewer suit those that only halve the work.
  const double blocks = cost_ / block_cost;
  std::vector<std::uint32_t> winner;
  for (const std::uint32_t order : cut_orders_) {
    std::size_t previous = 0;
    for (const double wanted : {1.5 * std::sqrt(blocks), blocks, 1.4 * blocks}) {
      const auto count = static_cast<std::size_t>(std::clamp(std::ceil(wanted), 2.0, static_cast<double>(most_ranges)));
      if (std::exchange(previous, count) == count) continue;
      CutRegion cut = cut_into_ranges(order, count);
      if (badness(cut) >= badness(best)) continue;
      best = std::move(cut);
      winner = {order};
    }
  }
  // Ranges gain most where blocks are smallest, so what loses now would lose again.
  cut_orders_ = winner;
  return best;
}

RegionCutter::Sorted RegionCutter::sorted(const LegSample& leg, FeatureId feature) {
  const auto sample = leg.sketch->sample(feature);
  std::vector<std::pair<std::uint64_t, std::uint32_t>> entries;
  for (const std::uint32_t item : leg.items) entries.emplace_back(sample[item], entries.size());
  std::ranges::sort(entries);
  Sorted result;
  for (const auto& [number, place] : entries) {
    result.numbers.push_back(number);
    result.places.push_back(place);
  }
  return result;
}

void RegionCutter::sort_samples() {
  for (const Order& order : outline_.orders) {
    ceilings_.push_back(sorted(legs_[order.leg], order.ceiling));
    const Sorted& floors = floors_.emplace_back(sorted(legs_[outline_.anchor], order.floor));
    std::vector<std::uint32_t>& ranks = ranks_.emplace_back(floors.places.size());
    for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) ranks[floors.places[rank]] = rank;
  }
}

void RegionCutter::add_grid(CutRegion& cut, std::span<const double> rows) const {
  GridChoice grid = choose_grid(outline_, rows, spread_, limits_);
  cut.region.grids.push_back({std::move(grid.shares), std::vector<std::uint32_t>(grid.blocks)});
  cut.block_costs.push_back(grid.block_cost);
  cut.blocks += grid.blocks;
  cut.cost += grid.block_cost * static_cast<double>(grid.blocks);
}

CutRegion RegionCutter::cut_into_ranges(std::uint32_t cut_order, std::size_t count) const {
  const Sorted& along = floors_[cut_order];
  const std::size_t size = along.numbers.size(), orders = outline_.orders.size();
  Ranges ranges{.cut_order = cut_order};
  std::vector<std::size_t> starts = {0};
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t cut = along.numbers[size * i / count];
    if (cut == along.numbers[starts.back()]) continue;
    ranges.cuts.push_back(cut);
    starts.push_back(static_cast<std::size_t>(std::ranges::lower_bound(along.numbers, cut) - along.numbers.begin()));
  }
  starts.push_back(size);
  count = ranges.count();

  ranges.fences.resize(2 * count * orders);
  std::vector<bool> is_stray(size);
  bool has_strays = false;
  std::vector<std::uint32_t> ranks;
  for (std::size_t range = 0; range < count; ++range) {
    const auto places = std::span(along.places).subspan(starts[range], starts[range + 1] - starts[range]);
    for (std::size_t order = 0; order < orders; ++order) {
      std::uint64_t& fence = ranges.fences[(count + range) * orders + order];
      if (order == cut_order) {
        fence = range == 0 ? 0 : ranges.cuts[range - 1];
        continue;
      }
      ranks.clear();
      for (const std::uint32_t place : places) ranks.push_back(ranks_[order][place]);
      if (const auto rank = rank_of_fence(ranks)) fence = floors_[order].numbers[*rank];
      has_strays = has_strays || fence > 0;
      for (const std::uint32_t place : places) {
        if (floors_[order].numbers[ranks_[order][place]] < fence) is_stray[place] = true;
      }
    }
  }
  for (std::size_t at = count * orders; at-- > orders;) {
    const std::size_t left = at + at / orders * orders;
    ranges.fences[at] = std::min(ranges.fences[left], ranges.fences[left + orders]);
  }

  std::vector<std::vector<double>> reaching;
  for (std::size_t leg = 0; leg < legs_.size(); ++leg) reaching.push_back(rows_within_fences(leg, ranges));
  const double weight = rows_[outline_.anchor] / static_cast<double>(size);
  CutRegion cut;
  std::vector<double> rows(legs_.size());
  for (std::size_t range = 0; range < count; ++range) {
    for (std::size_t leg = 0; leg < rows.size(); ++leg) rows[leg] = reaching[leg][range];
    rows[outline_.anchor] = weight * static_cast<double>(starts[range + 1] - starts[range]);
    add_grid(cut, rows);
  }
  if (has_strays) {
    rows = rows_;
    rows[outline_.anchor] = weight * static_cast<double>(std::ranges::count(is_stray, true));
    add_grid(cut, rows);
  }
  cut.region.ranges = std::move(ranges);
  return cut;
}

// By range. For each order a sweep down the ceilings gives the set of sampled rows that pass each fence.
std::vector<double> RegionCutter::rows_within_fences(std::size_t leg, const Ranges& ranges) const {
  const std::size_t count = ranges.count(), orders = outline_.orders.size();
  const std::size_t size = legs_[leg].items.size(), words = (size + 63) / 64;
  std::vector<double> rows(count, rows_[leg]);
  std::vector<std::uint64_t> passing;
  for (std::size_t order = 0; order < orders; ++order) {
    if (outline_.orders[order].leg != leg) continue;
    passing.resize(count * words, ~std::uint64_t{0});
    const auto fence_of = [&](std::size_t range) { return ranges.fences[(count + range) * orders + order]; };
    std::vector<std::size_t> by_fence(count);
    std::iota(by_fence.begin(), by_fence.end(), 0);
    std::ranges::sort(by_fence, std::greater(), fence_of);
    const Sorted& ceilings = ceilings_[order];
    std::vector<std::uint64_t> above(words);
    std::size_t left = size;
    for (const std::size_t range : by_fence) {
      for (; left > 0 && ceilings.numbers[left - 1] >= fence_of(range); --left)
        above[ceilings.places[left - 1] / 64] |= std::uint64_t{1} << (ceilings.places[left - 1] % 64);
      for (std::size_t word = 0; word < words; ++word) passing[range * words + word] &= above[word];
    }
  }
  for (std::size_t range = 0; range < count && !passing.empty(); ++range) {
    std::size_t passed = 0;
    for (const std::uint64_t word : std::span(passing).subspan(range * words, words)) passed += std::popcount(word);
    rows[range] *= static_cast<double>(passed) / static_cast<double>(size);
  }
  return rows;
}

}  // namespace limno::cluster::planning
