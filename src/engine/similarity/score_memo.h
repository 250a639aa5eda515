#pragma once

#include <shared_mutex>

#include "match/matcher.h"
#include "match/pair_scores.h"

namespace limno {

// Spares a scorer the pairs that it has seen, as many as memory allows. Any thread may use it.
class ScoreMemo {
 public:
  // With `mirrors`, (i, j) has the score of (j, i).
  ScoreMemo(const Scorer& scorer, bool mirrors) : scorer_(scorer), mirrors_(mirrors) {}

  void score(std::span<const RowId> left, std::span<const RowId> right, std::span<double> scores,
             const Context& context);

 private:
  const Scorer& scorer_;
  bool mirrors_;
  std::shared_mutex mutex_;
  PairScores known_;
};

}  // namespace limno
