#include "engine/similarity/score_memo.h"

#include <algorithm>
#include <mutex>

namespace limno {

void ScoreMemo::score(std::span<const RowId> left, std::span<const RowId> right, std::span<double> scores,
                      const Context& context) {
  const auto key_of = [&](std::size_t i) {
    const bool swap = mirrors_ && left[i] > right[i];
    return swap ? PairScores::key_of(right[i], left[i]) : PairScores::key_of(left[i], right[i]);
  };
  std::vector<std::size_t> open;
  std::vector<std::uint64_t> keys;
  {
    const std::shared_lock lock(mutex_);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const std::optional<double> known = known_.find(key_of(i));
      scores[i] = known.value_or(0);
      if (known) continue;
      open.push_back(i);
      keys.push_back(key_of(i));
    }
  }
  if (open.empty()) return;
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  std::vector<RowId> lefts, rights;
  for (const std::uint64_t key : keys) {
    lefts.push_back(PairScores::left_of(key));
    rights.push_back(PairScores::right_of(key));
  }
  std::vector<double> fresh(keys.size());
  scorer_.score(lefts, rights, fresh, context);
  for (const std::size_t i : open) {
    scores[i] = fresh[static_cast<std::size_t>(std::ranges::lower_bound(keys, key_of(i)) - keys.begin())];
  }
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!known_.remember(keys[i], fresh[i])) break;
  }
}

}  // namespace limno
