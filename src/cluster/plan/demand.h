#pragma once

#include <map>
#include <vector>

#include "cluster/plan/regions.h"

namespace limno::cluster::planning {

// The sets of keys that sieves name, each once.
class KeySets {
 public:
  using Sources = std::vector<std::pair<ScanId, FeatureId>>;

  // Of all the keys that these have; nothing if some are not known.
  std::optional<std::uint32_t> add(const Sources& sources, const Statistics& statistics);
  const std::vector<std::uint32_t>& operator[](std::size_t set) const { return sets_[set]; }
  std::vector<std::vector<std::uint32_t>> take() && { return std::move(sets_); }

 private:
  std::map<Sources, std::uint32_t> known_;
  std::vector<std::vector<std::uint32_t>> sets_;
};

// The work that one outline asks for, before any of it is cut or dealt.
struct Demand {
  Layout layout;  // with its sieves and its key
  std::vector<LegSample> legs;

  // A key that the samples show, and what it costs whole.
  struct Key {
    std::uint32_t hash = 0;
    double cost = 0;
    bool is_frequent = false;  // seen often enough for that to be trusted; else it stands for a part of the light keys
  };
  std::vector<Key> keys;  // rising

  // The rows of one key. A leg that lacks the key's dimension has all its own.
  std::vector<LegSample> legs_of(std::uint32_t hash) const;
};

// Nothing if the statistics prove that it has no answer that is wanted.
std::optional<Demand> demand_of(const Outline& outline, const Statistics& statistics, std::size_t partitions,
                                KeySets& key_sets);

}  // namespace limno::cluster::planning
