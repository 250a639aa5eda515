#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace limno::lake {

constexpr std::size_t permutations = 128;

// A MinHash signature: a set's least key under each permutation. Indexes store it, so the permutations are fixed.
struct Sketch {
  std::uint64_t distinct = 0;
  std::array<std::uint32_t, permutations> least{};

  bool operator==(const Sketch&) const = default;
};

// From the key_hash of each distinct key, in any order.
Sketch sketch_of(std::span<const std::uint64_t> hashes);

// The likeliest share of the query's keys that the column has.
double estimate_containment(const Sketch& query, const Sketch& column);

}  // namespace limno::lake
