#pragma once

#include <span>
#include <vector>

#include "cluster/plan/outline.h"

// What blocks cost, in rough nanoseconds of one worker, and the grids that follow from that.
namespace limno::cluster::planning {

// To ship so many rows of a leg and run its kernel, where `group` of them share a key: n for equalities, n log n for
// one or two orders, and a further logarithm for each after that.
double cost_of_rows(const Leg& leg, double rows, double group);

// How the keys of some rows are spread.
struct Spread {
  std::vector<std::vector<double>> commonest;  // by leg and dimension: the part of its rows that has its commonest key
  std::vector<double> agreement;               // by dimension: the chance that two rows have one key
};

// The part of the pairs that reach a test, in one block of a grid with these shares (with none, all 1).
double tested_part(const Outline& outline, const PairTest& test, const Spread& spread,
                   std::span<const std::uint32_t> shares);

struct GridChoice {
  std::vector<std::uint32_t> shares;
  std::size_t blocks = 1;
  double block_cost = 0;  // the mean
};

struct GridLimits {
  double block_cost = 0;
  std::size_t blocks = 1;
  std::vector<std::uint32_t> dimensions;  // those that may be shared out
};

// Raises the share that does most for the fewest blocks, until blocks are cheap enough or nothing helps.
GridChoice choose_grid(const Outline& outline, std::span<const double> rows, const Spread& spread,
                       const GridLimits& limits);

}  // namespace limno::cluster::planning
