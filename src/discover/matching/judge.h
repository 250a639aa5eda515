#pragma once

#include "discover/matching/likeness.h"

namespace limno::discovery::matching {

// What a rule says of the pairs that meet its premise.
struct Conclusion {
  std::optional<std::size_t> column;  // that they are equal in it; with none, that they are one thing
  ColumnBits premise = 0;     // the columns that are no evidence, since the premise or another column settles them
  ColumnBits telling = 0;     // those that are evidence enough on their own
  bool names_entity = false;  // rows that are equal in `column` are alike in the premise, so it says what they describe

  // Nothing where the pair cannot tell. Two rows are one thing if most of their other columns are close.
  std::optional<bool> holds(const RowPair& pair) const;
  // The share of these pairs in which it holds, smoothed.
  double rate(std::span<const RowPair> pairs) const;
};

struct Proposal {
  std::optional<std::size_t> equality;  // a column of the pairing
  const Likeness* likeness = nullptr;
  double bound = 0;
  std::optional<std::size_t> target;

  std::size_t probes = 0;
  std::vector<std::pair<RowId, RowId>> matches;
  double surprise = 0;

  double reach() const { return static_cast<double>(matches.size()) / static_cast<double>(probes); }
};

// Pairs with equal values would be found without a similarity, so it takes this many others.
constexpr std::size_t fewest_gains = 10;

struct Trial {
  const Pairing& pairing;
  const Likeness& likeness;
  const Pool& pool;
  std::span<const double> scores;  // as the pool's pairs
  double chance;                   // that the conclusion holds for a pair that is not alike
  double min_confidence;
};

// The loosest bound at which the conclusion follows, if the similarity then adds to what equality finds.
std::optional<Proposal> judge(const Trial& trial, const Conclusion& conclusion);

}  // namespace limno::discovery::matching
