#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/delta/index/ranges.h"

namespace limno::probing {

template <std::size_t Dimensions>
struct Box {
  std::array<Range, Dimensions> sides;

  bool meets(const Box& other) const {
    unsigned apart = 0;
    for (std::size_t i = 0; i < Dimensions; ++i) {
      apart |= static_cast<unsigned>(sides[i].least > other.sides[i].most) |
               static_cast<unsigned>(sides[i].most < other.sides[i].least);
    }
    return apart == 0;
  }
  bool holds(const Box& other) const {
    for (std::size_t i = 0; i < Dimensions; ++i) {
      if (sides[i].least > other.sides[i].least || sides[i].most < other.sides[i].most) return false;
    }
    return true;
  }
  void widen(const Box& other) {
    for (std::size_t i = 0; i < Dimensions; ++i)
      sides[i] = {std::min(sides[i].least, other.sides[i].least), std::max(sides[i].most, other.sides[i].most)};
  }
};

// Finds the boxes that meet another. They are sorted along the first dimension, under a tree of their bounds, so with
// up to two one-sided dimensions each costs a logarithm.
template <std::size_t Dimensions>
class BoxTree {
 public:
  using Own = Box<Dimensions>;

  // `boxes` are in order, and there are some.
  void build(std::span<const Own> boxes) {
    nodes_.assign(boxes.begin(), boxes.end());
    starts_ = {0, nodes_.size()};
    for (std::size_t begin = 0, end = nodes_.size(); end - begin > fanout; begin = std::exchange(end, nodes_.size())) {
      for (std::size_t i = begin; i < end; i += fanout) {
        Own bounds = nodes_[i];
        for (std::size_t j = i + 1; j < std::min(end, i + fanout); ++j) bounds.widen(nodes_[j]);
        nodes_.push_back(bounds);
      }
      starts_.push_back(nodes_.size());
    }
  }

  // Copies the boxes that meet `box` to `found` until that is full, and returns how many.
  std::size_t collect(const Own& box, std::span<Own> found) {
    std::size_t count = 0;
    descend(starts_.size() - 2, 0, box, found, count);
    return count;
  }

  std::size_t steps() const { return steps_; }

 private:
  static constexpr std::size_t fanout = 4;

  void descend(std::size_t level, std::size_t first, const Own& box, std::span<Own> found, std::size_t& count) {
    ++steps_;
    const Own* const nodes = nodes_.data() + starts_[level];
    const std::size_t end = std::min(first + fanout, starts_[level + 1] - starts_[level]);
    for (std::size_t i = first; i < end && count < found.size(); ++i) {
      if (!nodes[i].meets(box)) continue;
      if (level == 0) {
        found[count++] = nodes[i];
      } else {
        descend(level - 1, i * fanout, box, found, count);
      }
    }
  }

  std::vector<Own> nodes_;           // the boxes, and then each level of bounds
  std::vector<std::size_t> starts_;  // of each level, and the end of the last
  std::size_t steps_ = 0;
};

}  // namespace limno::probing
