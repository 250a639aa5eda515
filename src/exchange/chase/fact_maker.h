#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exchange/chase/left_side.h"

namespace limno::warehouse::chasing {

// The right side of a map that makes facts.
//
// A fact is looked up by its key before it is made, and lends its terms to the map's unknowns, as in a load job. So a
// dimension is made once however often it is met, and no unknown is made only to be merged. Facts that no key can find
// are made once for each distinct *frontier*: the terms that they are given.
class FactMaker {
 public:
  FactMaker(const ir::Mapping& mapping, std::size_t map, FactStore& store, const Context& context);

  // What `fire` needs of each match.
  const ir::Exprs& values() const { return values_; }
  void fire(const Matches& matches);
  // For a map that will not fire again.
  void forget_frontiers();

 private:
  // A fact to find or make, or a frontier to claim. A match has a register for each value and each unknown.
  struct Step {
    std::size_t index = 0;  // in the store
    FactTable* table = nullptr;
    std::vector<std::uint32_t> registers;  // by column
    std::size_t guarded = 0;               // for a frontier: how many of the steps that follow depend on the claim
    bool probes = true;                    // enough was found in the last batch to make `look_ahead` search
  };
  // What was learnt of one step of one match, in parallel, before any match of the batch was fired.
  struct Lead {
    enum class State : std::uint8_t { nothing, identified, found, done };

    std::uint32_t hash_or_row;
    bool by_key;
    State state;
  };
  struct Firing;

  Step frontier_step(std::vector<std::uint32_t> registers, std::size_t guarded);
  static std::vector<Step> owners_first(const ir::Mapping& mapping, std::vector<Step> facts);
  void plan(std::vector<Step> facts);

  void look_ahead(const Matches& matches, std::size_t first, std::size_t begin, std::size_t end);
  void prefetch_fact(const Step& step, const Lead& lead) const;
  void look_up(const Step& step, Term* registers, Lead& lead) const;
  void fire_one(Firing& firing, const Lead* leads);
  static bool claim(const Step& step, const Term* registers) {
    return step.table->insert_if_new({registers, step.registers.data()});
  }
  bool make(const Step& step, Firing& firing, Lead lead);
  void unite(const Step& step, Firing& firing, RowId row);
  Cause cause_of(Firing& firing);
  bool is_satisfied(std::span<const Step> steps, std::vector<Term> registers);

  std::size_t map_;
  bool reads_targets_, is_cyclic_;
  FactStore& store_;
  History& history_;
  const Context& context_;
  ir::Exprs values_;
  std::size_t width_ = 0;  // registers of one match
  std::vector<Step> steps_;
  Step whole_frontier_;  // claimed by a match in which a null makes a key void

  Buffer<Term> registers_;  // of a batch, match by match
  Buffer<Lead> leads_;      // likewise
};

}  // namespace limno::warehouse::chasing
