#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exchange/search/blocks.h"

namespace limno::warehouse {

// An instance on its way to its core. Facts are dropped and unknowns frozen until no fact is open.
//
// An instance that is not a core has a retraction onto a part of itself, and a retraction moves no term of a fact
// that it keeps. So once a fact is known to be in every image, its unknowns can be treated as constants.
class Reduction {
 public:
  // `open` has every fact with an unknown that is not `frozen`.
  Reduction(const Instance& instance, const ir::Mapping& mapping, std::span<const std::uint8_t> frozen,
            Buffer<FactRef> open, const Context& context);

  const Instance& instance() const { return finder_.instance(); }
  FactFinder& finder() { return finder_; }
  // For each unknown: itself if it is frozen, else any_term.
  std::span<Term> values() { return values_; }

  // It has not been dropped, and has a free unknown.
  bool is_open(FactRef fact) const;
  // In order. The span lasts until the next call.
  std::span<const FactRef> open_facts();
  // The rows that the fact alone might map to.
  std::span<const RowId> candidates(FactRef fact);

  void drop(FactRef fact);
  // For a fact that is in every image.
  void freeze(FactRef fact);
  // Freezes an open fact that can map only to itself, and then whatever follows. False if it has other images.
  bool freeze_if_rigid(FactRef fact);
  // Freezes the facts that have become rigid through earlier calls of freeze().
  void propagate();

  // From now on, holders() works and propagate() has something to do. It waits so that dropped facts cost nothing.
  void list_holders();
  // The facts that remain with a free unknown, once for each cell.
  std::span<const FactRef> holders(Unknown unknown);
  std::size_t count_holders(Unknown unknown) const { return holdings_[unknown].remaining; }

 private:
  struct Holding {
    std::size_t begin;
    std::uint32_t listed, remaining;
  };
  bool is_rigid(FactRef fact);

  const ir::Mapping& mapping_;
  const Context& context_;
  FactFinder finder_;
  Buffer<Term> values_, pattern_;
  Buffer<FactRef> open_, holders_;
  Buffer<Holding> holdings_;
  Buffer<Unknown> newly_frozen_;
};

// A byte for each fact of an instance, at first 0.
class FactMarks {
 public:
  explicit FactMarks(const Instance& instance) {
    for (const Facts& facts : instance.targets) marks_.push_back(Buffer<std::uint8_t>::zeroed(facts.size));
  }
  std::uint8_t& operator[](FactRef fact) { return marks_[fact.target][fact.row]; }

 private:
  std::vector<Buffer<std::uint8_t>> marks_;
};

}  // namespace limno::warehouse
