#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

// What the planner and the router do with the 32-bit hashes of keys.
namespace limno::cluster::planning {

constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93U;
  return bits ^ (bits >> 32U);
}

// A number below `count`, from the high bits of a hash.
constexpr std::uint32_t bucket_of(std::uint64_t hash, std::size_t count) {
  return static_cast<std::uint32_t>((std::uint64_t{static_cast<std::uint32_t>(hash)} * count) >> 32U);
}

// Holds these hashes, and at most about one in 64 of the others.
class KeyFilter {
 public:
  explicit KeyFilter(std::span<const std::uint32_t> hashes)
      : words_(std::bit_ceil(std::max<std::size_t>(hashes.size(), 1024))), mask_(words_.size() * 64 - 1) {
    for (const std::uint64_t hash : hashes) words_[(hash & mask_) / 64] |= std::uint64_t{1} << (hash % 64);
  }

  bool holds(std::uint64_t hash) const { return ((words_[(hash & mask_) / 64] >> (hash % 64)) & 1U) != 0; }

 private:
  std::vector<std::uint64_t> words_;
  std::uint64_t mask_;
};

}  // namespace limno::cluster::planning
