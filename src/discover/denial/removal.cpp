#include "discover/denial/removal.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace limno::discovery::denial {
namespace {

using Test = PairPredicate::Test;
using Matrix = std::vector<std::uint64_t>;  // a row of bits for each member of a group

// The violating pairs of one group after another.
class ConflictGraph {
 public:
  void reset(std::size_t size) {
    size_ = size;
    words_ = (size + 63) / 64;
    forward_.assign(size_ * words_, ~std::uint64_t{0});
    backward_ = forward_;
  }

  void require(Test test, std::span<const Operand> operands) {
    if (test == Test::overlaps) {
      relate(below_, operands, &Operand::end, &Operand::value, 1);
      relate(above_, operands, &Operand::value, &Operand::end, -1);
    } else {
      relate(below_, operands, &Operand::value, &Operand::value, 1);
      relate(above_, operands, &Operand::value, &Operand::value, -1);
    }
    if (test == Test::less) std::swap(below_, above_);
    for (std::size_t at = 0; at < forward_.size(); ++at) {
      std::uint64_t forward = below_[at], backward = above_[at];
      if (test == Test::differs) forward = backward = below_[at] | above_[at];
      if (test == Test::overlaps) forward = backward = below_[at] & above_[at];
      forward_[at] &= forward;
      backward_[at] &= backward;
    }
  }

  // Removes the row with the most conflicts until there are none.
  void cover(Removal& removal) {
    degrees_.assign(size_, 0);
    for (std::size_t row = 0; row < size_; ++row) {
      for (std::size_t at = row * words_; at < (row + 1) * words_; ++at) forward_[at] |= backward_[at];
      forward_[row * words_ + row / 64] &= ~(std::uint64_t{1} << (row % 64));
      for (std::size_t at = row * words_; at < (row + 1) * words_; ++at) degrees_[row] += std::popcount(forward_[at]);
    }
    double removed = 0;
    for (auto worst = std::ranges::max_element(degrees_); *worst > 0; worst = std::ranges::max_element(degrees_)) {
      ++removed;
      removal.violations += *worst;
      *worst = 0;
      const auto row = static_cast<std::size_t>(worst - degrees_.begin());
      for (std::size_t word = 0; word < words_; ++word) {
        for (std::uint64_t bits = forward_[row * words_ + word]; bits != 0; bits &= bits - 1) {
          --degrees_[64 * word + std::countr_zero(bits)];
        }
      }
    }
    const auto size = static_cast<double>(size_);
    removal.rows += size;
    removal.pairs += size * (size - 1) / 2;
    removal.removed += removed;
    removal.removed_together += removed * (removed - 1) / 2;
  }

 private:
  using Keyed = std::vector<std::pair<double, std::size_t>>;

  static void sort_keys(Keyed& keyed, std::span<const Operand> operands, double Operand::* side, double sign) {
    keyed.clear();
    for (const Operand& operand : operands) keyed.emplace_back(sign * (operand.*side), keyed.size());
    std::ranges::sort(keyed);
  }

  // Row a gets the b for which sign * b.theirs < sign * a.ours, by one sweep in order.
  void relate(Matrix& matrix, std::span<const Operand> operands, double Operand::* ours, double Operand::* theirs,
              double sign) {
    sort_keys(ours_, operands, ours, sign);
    if (ours != theirs) sort_keys(theirs_, operands, theirs, sign);
    const Keyed& others = ours == theirs ? ours_ : theirs_;
    matrix.resize(size_ * words_);
    passed_.assign(words_, 0);
    std::size_t next = 0;
    for (const auto& [key, row] : ours_) {
      for (; next < size_ && others[next].first < key; ++next) {
        passed_[others[next].second / 64] |= std::uint64_t{1} << (others[next].second % 64);
      }
      std::ranges::copy(passed_, &matrix[row * words_]);
    }
  }

  std::size_t size_ = 0, words_ = 0;
  Matrix forward_, backward_, below_, above_, passed_;
  Keyed ours_, theirs_;
  std::vector<int> degrees_;
};

}  // namespace

Removal rows_to_remove(std::span<const PairPredicate> predicates, std::span<const std::vector<Operand>> operands,
                       const Groups& groups) {
  Removal removal;
  ConflictGraph graph;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::size_t size = groups[group].size();
    graph.reset(size);
    for (std::size_t at = 0; at < predicates.size(); ++at) {
      graph.require(predicates[at].test, std::span(operands[at]).subspan(groups.starts[group], size));
    }
    graph.cover(removal);
  }
  return removal;
}

}  // namespace limno::discovery::denial
