#pragma once

#include <string>

#include "engine/delta/index/lookup.h"
#include "engine/delta/walk/ties.h"

namespace limno::probing {

// How to find the rows of one atom that are tied to given rows of another.
struct Hop {
  enum class Way : std::uint8_t { all_rows, by_index, same_rows };

  Way way = Way::all_rows;
  ir::RelationId relation = 0;  // of the rows to find

  IndexSpec spec;
  std::vector<bool> null_is_key;
  std::vector<Limit> limits;
  ir::Exprs keys, values;  // of the given rows, over variable 0: as the spec's keys, and as the limits

  // Higher where it is likely to find fewer rows.
  std::size_t strength() const;
  bool only_differs() const { return limits.size() == 1 && !ir::is_order(limits.front().op); }
  // Equal for hops that find the same rows.
  std::string fingerprint() const;
};

Hop hop_between(ir::VarId from, const ir::Atom& to, std::span<const Tie> ties);

// Lets hops that have the same keys and only a difference use one index, as those of `a determines (b, c)` can.
void share_indexes(std::span<Hop* const> hops);

}  // namespace limno::probing
