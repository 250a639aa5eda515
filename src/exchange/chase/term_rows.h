#pragma once

#include <cstdint>

#include "exchange/terms.h"
#include "table/hash_slots.h"
#include "table/row.h"

namespace limno::warehouse::chasing {

// The rows that have, or once had, each term in one column. It only grows, so it lasts from round to round.
class TermRows {
 public:
  void add(Term term, RowId row) {
    if (2 * ++terms_ > slots_.size()) slots_ = doubled(slots_);
    Slot& slot = slots_[place_of(term)];
    if (slot.code_plus_one != 0) --terms_;
    links_.push_back({row, slot.code_plus_one});
    slot = {term, hash_of(term), static_cast<std::uint32_t>(links_.size()), slot.count + 1};
  }

  std::size_t count(Term term) const { return slots_[place_of(term)].count; }

  // Latest first, until `accept` returns true.
  template <typename Accept>
  bool any_of(Term term, Accept accept) const {
    for (std::uint32_t link = slots_[place_of(term)].code_plus_one; link != 0; link = links_[link - 1].next) {
      if (accept(links_[link - 1].row)) return true;
    }
    return false;
  }

 private:
  struct Slot {
    Term term;
    std::uint32_t hash, code_plus_one, count;
  };
  struct Link {
    RowId row;
    std::uint32_t next;
  };

  static std::uint32_t hash_of(Term term) { return short_hash(hash_term(0, term)); }
  std::size_t place_of(Term term) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t place = hash_of(term) & mask;
    while (slots_[place].code_plus_one != 0 && slots_[place].term != term) place = (place + 1) & mask;
    return place;
  }

  Buffer<Slot> slots_ = Buffer<Slot>::zeroed(16);
  Buffer<Link> links_;
  std::size_t terms_ = 0;
};

}  // namespace limno::warehouse::chasing
