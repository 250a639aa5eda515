#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exchange/chase.h"

namespace limno::warehouse::chasing {

// A match of a map's left side that had some effect. Earlier matches have smaller numbers.
using Cause = std::uint32_t;
constexpr Cause no_cause = std::numeric_limits<Cause>::max();

// The matches behind the facts. A match costs one word, and one more for each of its atoms.
class History : public Provenance {
 public:
  explicit History(const ir::Mapping& mapping);

  // `rows` is as the map's atoms; a null list stands for the item's own number.
  Cause record(std::size_t map, std::span<const RowList> rows, std::size_t item);

  // For so many more facts, each from a match of its own.
  void reserve(ir::TargetId target, std::size_t map, std::size_t facts);
  void add_fact(ir::TargetId target, Cause cause) { facts_[target].push_back({cause, 0, 0}); }
  Cause first_cause(FactRef fact) const { return facts_[fact.target][fact.row].first; }

  // Of the matches that only make a fact again, the first few are kept, and then just the knowledge that there are
  // more.
  void prefetch(FactRef fact) const { __builtin_prefetch(&facts_[fact.target][fact.row]); }
  bool counts_repeats(FactRef fact) const { return facts_[fact.target][fact.row].repeats <= most_repeats; }
  bool keeps_repeat(FactRef fact) {
    return counts_repeats(fact) && ++facts_[fact.target][fact.row].repeats <= most_repeats;
  }
  void add_cause(FactRef fact, Cause cause);
  // `informs` says that the merged fact gave the other a value.
  void merge(FactRef into, RowId merged, bool informs);

  Derivation behind(ir::TargetId target, RowId origin, std::size_t most_rows) const override;
  // Only what first led to this match.
  Derivation behind(Cause cause, std::size_t most_rows) const;

 private:
  static constexpr std::uint32_t most_repeats = 4;

  struct Atom {
    ir::RelationId relation = 0;
    std::optional<ir::TargetId> target;
  };
  struct Map {
    std::string name;
    std::vector<Atom> atoms;
  };
  struct Fact {
    Cause first;
    std::uint32_t last_link, repeats;  // links count from 1
  };
  struct Link {
    Cause cause;
    std::uint32_t previous;
  };

  // Returns whether some were not kept.
  bool append_causes(FactRef fact, std::vector<Cause>& causes) const;
  Derivation trace(std::vector<Cause> causes, bool all_causes, std::size_t most_rows) const;

  std::vector<Map> maps_;
  Buffer<std::uint32_t> matches_;  // a map, then a row for each of its atoms
  std::vector<Buffer<Fact>> facts_;
  Buffer<Link> links_;
};

}  // namespace limno::warehouse::chasing
