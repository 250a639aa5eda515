#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "exchange/search/search_plan.h"

namespace limno::warehouse {

// The row that solves an acyclic branch, or no_row. The first row that fits the branch's atom stands for the values
// that it was asked with.
class BranchAnswers {
 public:
  void clear() {
    slots_.clear();
    size_ = 0;
  }
  std::optional<RowId> find(Atom atom, RowId first_fit) const {
    if (size_ == 0) return std::nullopt;
    const Slot& slot = slots_[slot_of(atom, first_fit)];
    return slot.atom == no_atom ? std::nullopt : std::optional(slot.answer);
  }
  void add(Atom atom, RowId first_fit, RowId answer) {
    if (2 * ++size_ > slots_.size()) {
      const Buffer<Slot> old = std::move(slots_);
      slots_ = Buffer<Slot>::filled(std::max<std::size_t>(2 * old.size(), 16), {});
      for (const Slot& slot : old) {
        if (slot.atom != no_atom) slots_[slot_of(slot.atom, slot.first_fit)] = slot;
      }
    }
    slots_[slot_of(atom, first_fit)] = {atom, first_fit, answer};
  }

 private:
  struct Slot {
    Atom atom = no_atom;
    RowId first_fit = no_row, answer = no_row;
  };
  std::size_t slot_of(Atom atom, RowId first_fit) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = hash_term(std::uint64_t{atom} << 32U, first_fit) >> 32U;; ++place) {
      const Slot& slot = slots_[place & mask];
      if (slot.atom == no_atom || (slot.atom == atom && slot.first_fit == first_fit)) return place & mask;
    }
  }

  Buffer<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace limno::warehouse
