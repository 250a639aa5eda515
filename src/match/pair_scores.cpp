#include "match/pair_scores.h"

namespace limno {

bool PairScores::remember(Key key, double score) {
  constexpr std::size_t most_slots = std::size_t{1} << 23U;
  if (2 * used_ >= slots_.size()) {
    if (slots_.size() == most_slots || 16 * sizeof(Slot) * slots_.size() > memory_headroom()) return false;
    const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>::zeroed(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.key != 0) slots_[slot_of(slot.key)] = slot;
    }
  }
  Slot& slot = slots_[slot_of(key)];
  used_ += slot.key == 0 ? 1 : 0;
  slot = {.key = key, .score = score};
  return true;
}

}  // namespace limno
