#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/context.h"

// Gradient-boosted trees. LightGBM grows them (booster.h); using them needs no library.
namespace limno {

struct TreeNode {
  std::uint32_t feature = 0;
  std::uint32_t low = 0, high = 0;  // the next node if the feature is at most `value`, and if not; both 0 in a leaf
  std::uint16_t category_set = 0;   // if not 0, `low` is for the members of Tree::category_sets[category_set - 1]
  bool missing_low = false;         // whether NaN goes to `low`, in a split of numbers
  double value = 0;                 // in a leaf, what the tree adds to the value or the log odds
};

struct Tree {
  std::vector<TreeNode> nodes;                            // the root first, and children after their parents
  std::vector<std::vector<std::uint32_t>> category_sets;  // a bit for each category

  // The value of the leaf that these features lead to. One that is past their end leads to `low`.
  double value_for(std::span<const float> features) const;
};

struct Examples {
  std::size_t width = 0;
  Buffer<float> features;         // a row for each example; none is NaN
  Buffer<float> labels, weights;  // a label is 0 or 1

  std::span<const float> operator[](std::size_t row) const { return {features.data() + row * width, width}; }
};

// Learns two classes from these rows, on the calling thread. The same rows always give the same trees, at least one.
std::vector<Tree> boost_trees(const Examples& examples, std::span<const std::size_t> rows, const Context& context);

// The chance of the label 1.
double predict(const std::vector<Tree>& trees, std::span<const float> features);

// Whether every path through it ends in a leaf.
bool is_tree(const Tree& tree);

}  // namespace limno
