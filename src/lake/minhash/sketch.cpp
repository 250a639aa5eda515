#include "lake/minhash/sketch.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lake/minhash/sketch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace limno::lake::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// For each permutation, the least of the keys' 32-bit values. Every step can be undone, so no two values merge.
void find_least(std::span<const std::uint64_t> hashes, std::uint32_t* least) {
  const hn::CappedTag<std::uint32_t, permutations> d;
  const auto first_factor = hn::Set(d, 0x85EBCA6BU), second_factor = hn::Set(d, 0xC2B2AE35U);
  for (std::size_t first = 0; first < permutations; first += hn::Lanes(d)) {
    const auto seeds = hn::Mul(hn::Iota(d, first + 1), hn::Set(d, 0x9E3779B9U));
    auto smallest = hn::Set(d, UINT32_MAX);
    for (const std::uint64_t hash : hashes) {
      auto value = hn::Mul(hn::Xor(hn::Set(d, static_cast<std::uint32_t>(hash)), seeds), first_factor);
      value = hn::Mul(hn::Xor(value, hn::ShiftRight<15>(value)), second_factor);
      smallest = hn::Min(smallest, value);
    }
    hn::StoreU(smallest, d, least + first);
  }
}

}  // namespace
}  // namespace limno::lake::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace limno::lake {

HWY_EXPORT(find_least);

// Each key belongs to one permutation, which puts its own keys before all others, as in "Fast Similarity Sketching"
// (Dahlgaard, Knudsen and Thorup). So a set that has a key for every permutation is sketched in one step a key, and
// only smaller sets, of up to about a thousand keys, need all 128 values of each.
Sketch sketch_of(std::span<const std::uint64_t> hashes) {
  constexpr std::uint32_t foreign = 1U << 31U;
  Sketch sketch{.distinct = hashes.size()};
  sketch.least.fill(UINT32_MAX);
  for (const std::uint64_t hash : hashes) {
    std::uint32_t& least = sketch.least[hash % permutations];
    least = std::min(least, static_cast<std::uint32_t>(hash >> 33U));
  }
  if (std::ranges::max(sketch.least) < foreign) return sketch;

  std::array<std::uint32_t, permutations> others{};
  HWY_DYNAMIC_DISPATCH(find_least)(hashes, others.data());
  for (std::size_t i = 0; i < permutations; ++i) sketch.least[i] = std::min(sketch.least[i], foreign | others[i] >> 1U);
  return sketch;
}

// The least key of the union lies in both sets, in the query alone or in the column alone. Counting all three, as in
// "Accurate Estimators for Improving Minwise Hashing" (Li and König), beats going by way of the Jaccard similarity when
// the sizes differ.
double estimate_containment(const Sketch& query, const Sketch& column) {
  unsigned both = 0, query_only = 0;
  for (std::size_t i = 0; i < permutations; ++i) {
    both += query.least[i] == column.least[i] ? 1U : 0U;
    query_only += query.least[i] < column.least[i] ? 1U : 0U;
  }
  if (both == 0 || query.distinct == 0 || column.distinct == 0) return 0;
  const auto q = static_cast<double>(query.distinct), x = static_cast<double>(column.distinct);
  const double all = permutations, column_only = all - both - query_only;
  const auto likelihood_rises = [&](double shared) {
    return both / shared + all / (q + x - shared) > query_only / (q - shared) + column_only / (x - shared);
  };
  double low = 0, high = std::min(q, x);
  while (high - low > 0.01 + high * 1e-12) {
    const double middle = (low + high) / 2;
    (likelihood_rises(middle) ? low : high) = middle;
  }
  return std::max(std::round(high), 1.0) / q;
}

}  // namespace limno::lake
#endif
