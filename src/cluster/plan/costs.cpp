#include "cluster/plan/costs.h"

#include <algorithm>
#include <cmath>

namespace limno::cluster::planning {
namespace {

constexpr double shipped_row = 40, sorted_row = 3;

// Twice the blocks must take at least a tenth off each.
constexpr double least_gain = 0.15;

// Of a mean block, or of the one that has each leg's commonest keys.
double cost_of_block(const Outline& outline, std::span<const double> rows, const Spread& spread,
                     std::span<const std::uint32_t> shares, bool worst) {
  const auto rows_of = [&](std::size_t leg) {
    double held = rows[leg];
    for (std::size_t dimension = 0; dimension < shares.size(); ++dimension) {
      if (shares[dimension] == 1 || !outline.legs[leg].has(dimension)) continue;
      const double stuck = worst ? spread.commonest[leg][dimension] : 0;
      held *= stuck + (1 - stuck) / shares[dimension];
    }
    return held;
  };
  double cost = 0;
  for (std::size_t leg = 0; leg < rows.size(); ++leg) {
    const double held = rows_of(leg);
    cost += cost_of_rows(outline.legs[leg], held, held);
  }
  for (const PairTest& test : outline.pair_tests)
    cost += test.nanoseconds * rows_of(test.first) * rows_of(test.second) * tested_part(outline, test, spread, shares);
  return cost;
}

}  // namespace

double cost_of_rows(const Leg& leg, double rows, double group) {
  if (leg.orders == 0) return rows * shipped_row;
  const double depth = std::log2(2 + group);
  double sorting = sorted_row * depth;
  // Halving on a further order soon leaves nothing to compare, so it costs far less than a whole logarithm.
  for (unsigned order = 2; order < leg.orders; ++order) sorting *= 1 + depth / 4;
  return rows * (shipped_row + sorting);
}

double tested_part(const Outline& outline, const PairTest& test, const Spread& spread,
                   std::span<const std::uint32_t> shares) {
  double part = 1;
  for (std::size_t dimension = 0; dimension < outline.keyed; ++dimension) {
    if (outline.legs[test.first].has(dimension) && outline.legs[test.second].has(dimension))
      part *= std::min(1.0, spread.agreement[dimension] * (shares.empty() ? 1 : shares[dimension]));
  }
  return part;
}

GridChoice choose_grid(const Outline& outline, std::span<const double> rows, const Spread& spread,
                       const GridLimits& limits) {
  GridChoice grid{.shares = std::vector<std::uint32_t>(outline.dimensions, 1)};
  double cost = cost_of_block(outline, rows, spread, grid.shares, true);
  while (cost > limits.block_cost) {
    struct {
      double gain = least_gain, cost = 0;
      std::uint32_t dimension = none, share = 0;
    } best;
    for (const std::uint32_t dimension : limits.dimensions) {
      const std::uint32_t share = grid.shares[dimension], raised = share + std::max(1U, share / 8);
      if (grid.blocks / share * raised > limits.blocks) continue;
      grid.shares[dimension] = raised;
      const double lowered = cost_of_block(outline, rows, spread, grid.shares, true);
      grid.shares[dimension] = share;
      const double gain = std::log(cost / lowered) / std::log(static_cast<double>(raised) / share);
      if (gain > best.gain) best = {gain, lowered, dimension, raised};
    }
    if (best.dimension == none) break;
    grid.blocks = grid.blocks / grid.shares[best.dimension] * best.share;
    grid.shares[best.dimension] = best.share;
    cost = best.cost;
  }
  grid.block_cost = cost_of_block(outline, rows, spread, grid.shares, false);
  return grid;
}

}  // namespace limno::cluster::planning
