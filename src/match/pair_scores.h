#pragma once

#include <cstdint>
#include <optional>

#include "base/buffer.h"
#include "table/row.h"

namespace limno {

// The scores of pairs of numbers, as many as memory allows. For one writer at a time.
class PairScores {
 public:
  using Key = std::uint64_t;  // never 0

  static Key key_of(RowId left, RowId right) { return ~((std::uint64_t{left} << 32U) | right); }
  static RowId left_of(Key key) { return static_cast<RowId>(~key >> 32U); }
  static RowId right_of(Key key) { return static_cast<RowId>(~key); }

  std::optional<double> find(Key key) const {
    const Slot& slot = slots_[slot_of(key)];
    return slot.key != 0 ? std::optional(slot.score) : std::nullopt;
  }
  // False if there is no room.
  bool remember(Key key, double score);

 private:
  struct Slot {
    Key key;  // 0 where it is free
    double score;
  };

  std::size_t slot_of(Key key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = ((key ^ (key >> 29U)) * 0x9E37'79B9'7F4A'7C15U >> 32U) & mask;
    while (slots_[slot].key != 0 && slots_[slot].key != key) slot = (slot + 1) & mask;
    return slot;
  }

  Buffer<Slot> slots_ = Buffer<Slot>::zeroed(16);
  std::size_t used_ = 0;
};

}  // namespace limno
