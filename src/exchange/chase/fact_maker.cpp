#include "exchange/chase/fact_maker.h"

#include <algorithm>
#include <limits>

#include "engine/plan/inputs.h"

namespace limno::warehouse::chasing {
namespace {

// The register of an unknown that has no term yet.
constexpr Term unset = std::numeric_limits<Term>::min();

constexpr std::size_t batch_matches = std::size_t{1} << 14U;
constexpr std::size_t task_matches = 256;

bool has_unset(Cells cells, std::span<const ColumnId> columns) {
  return std::ranges::any_of(columns, [&](ColumnId column) { return cells[column] == unset; });
}

}  // namespace

struct FactMaker::Firing {
  const Matches& matches;
  std::size_t item = 0;
  Term* registers = nullptr;
  Cause cause = no_cause;  // until it has had some effect
  bool claimed = false;    // the whole frontier
};

FactMaker::FactMaker(const ir::Mapping& mapping, std::size_t map, FactStore& store, const Context& context)
    : map_(map),
      reads_targets_(mapping.maps[map].reads_targets),
      is_cyclic_(mapping.cycle.has_value()),
      store_(store),
      history_(store.history()),
      context_(context) {
  // The unknowns have the first registers.
  const std::uint32_t unknowns = mapping.maps[map].unknowns;
  std::vector<std::string> names;
  std::vector<std::uint32_t> value_registers;
  const auto register_of = [&](const ir::Slot& slot) {
    if (!slot.value) return slot.unknown;
    const std::string name = ir::fingerprint(*slot.value);
    const auto place = static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin());
    if (place == names.size()) {
      names.push_back(name);
      values_.push_back(slot.value);
      value_registers.push_back(unknowns + place);
    }
    return unknowns + place;
  };
  std::vector<Step> facts;
  for (const ir::FactPattern& pattern : mapping.maps[map].facts) {
    facts.push_back({pattern.target, &store.table(pattern.target)});
    for (const ir::Slot& slot : pattern.slots) facts.back().registers.push_back(register_of(slot));
  }
  width_ = unknowns + values_.size();
  whole_frontier_ = frontier_step(std::move(value_registers), 0);
  plan(owners_first(mapping, std::move(facts)));
}

FactMaker::Step FactMaker::frontier_step(std::vector<std::uint32_t> registers, std::size_t guarded) {
  const std::size_t index = store_.add_set(registers.size(), first_columns(registers.size()));
  return {index, &store_.table(index), std::move(registers), guarded};
}

// A fact that can be found without its own id goes before those that refer to it, so that they get the id that it has.
std::vector<FactMaker::Step> FactMaker::owners_first(const ir::Mapping& mapping, std::vector<Step> facts) {
  const auto refers_to = [&](const Step& step, const Step& owner) {
    const ir::Target& target = mapping.targets[owner.index];
    return &step != &owner && target.id && !target.key.empty() && std::ranges::count(target.key, *target.id) == 0 &&
           std::ranges::count(step.registers, owner.registers[*target.id]) > 0;
  };
  const auto is_free = [&](const Step& step) {
    return std::ranges::none_of(facts, [&](const Step& owner) { return refers_to(step, owner); });
  };
  std::vector<Step> ordered;
  while (!facts.empty()) {
    auto next = std::ranges::find_if(facts, is_free);
    if (next == facts.end()) next = facts.begin();
    ordered.push_back(std::move(*next));
    facts.erase(next);
  }
  return ordered;
}

// First come the facts whose keys are known, each of which may complete the keys of others. What is left falls into
// groups that share unknowns, and each group has a frontier of its own.
void FactMaker::plan(std::vector<Step> facts) {
  std::vector<bool> known(width_, true);
  std::fill_n(known.begin(), width_ - values_.size(), false);
  const auto is_ready = [&](const Step& step) {
    return std::ranges::all_of(step.table->identifying(),
                               [&](ColumnId column) { return known[step.registers[column]]; });
  };
  for (auto next = std::ranges::find_if(facts, is_ready); next != facts.end();
       next = std::ranges::find_if(facts, is_ready)) {
    for (const std::uint32_t place : next->registers) known[place] = true;
    steps_.push_back(std::move(*next));
    facts.erase(next);
  }
  while (!facts.empty()) {
    std::vector<Step> group;
    std::vector<bool> used(width_);
    const auto is_linked = [&](const Step& step) {
      return std::ranges::any_of(step.registers, [&](std::uint32_t place) { return used[place] && !known[place]; });
    };
    for (auto next = facts.begin(); next != facts.end(); next = std::ranges::find_if(facts, is_linked)) {
      for (const std::uint32_t place : next->registers) used[place] = true;
      group.push_back(std::move(*next));
      facts.erase(next);
    }
    std::vector<std::uint32_t> frontier;
    for (std::uint32_t place = 0; place < width_; ++place) {
      if (used[place] && known[place]) frontier.push_back(place);
    }
    steps_.push_back(frontier_step(std::move(frontier), group.size()));
    steps_.insert(steps_.end(), group.begin(), group.end());
  }
}

void FactMaker::forget_frontiers() {
  store_.clear_set(whole_frontier_.index);
  for (const Step& step : steps_) {
    if (step.guarded > 0) store_.clear_set(step.index);
  }
  registers_ = {};
  leads_ = {};
}

// Threads share out the reading. Only what changes the store is done in turn, in the order of the matches.
void FactMaker::fire(const Matches& matches) {
  const std::size_t steps = steps_.size();
  std::vector<std::size_t> sizes(steps);
  for (std::size_t first = 0; first < matches.size && !store_.stopped(); first += batch_matches) {
    context_.check_cancelled();
    const std::size_t count = std::min(batch_matches, matches.size - first);
    registers_.resize(count * width_);
    leads_.resize(count * steps);
    parallel_for(context_, (count + task_matches - 1) / task_matches, [&](std::size_t task, unsigned) {
      look_ahead(matches, first, task * task_matches, std::min(count, (task + 1) * task_matches));
    });

    for (std::size_t s = 0; s < steps; ++s) sizes[s] = steps_[s].table->size();
    for (std::size_t i = 0; i < count && !store_.stopped(); ++i) {
      for (std::size_t s = 0; s < steps && i + prefetch_distance < count; ++s) {
        const Lead& lead = leads_[(i + prefetch_distance) * steps + s];
        if (lead.state == Lead::State::identified) steps_[s].table->prefetch(Identity{lead.hash_or_row});
      }
      Firing firing{matches, first + i, registers_.data() + i * width_};
      fire_one(firing, leads_.data() + i * steps);
    }

    for (std::size_t s = 0; s < steps; ++s) {
      FactTable& table = *steps_[s].table;
      check_join_size(table.size() + batch_matches * steps);
      // Where every match makes a fact, the rest will probably do so too.
      steps_[s].probes = table.size() - sizes[s] < count - count / 64;
      if (steps_[s].probes || is_cyclic_) continue;
      const std::size_t left = matches.size - first - count;
      table.reserve(table.size() + left);
      if (steps_[s].guarded == 0) history_.reserve(static_cast<ir::TargetId>(steps_[s].index), map_, left);
    }
    if (matches.size > batch_matches) context_.progress("chase", first + count, matches.size);
  }
}

void FactMaker::look_ahead(const Matches& matches, std::size_t first, std::size_t begin, std::size_t end) {
  const std::size_t width = width_, unknowns = width - values_.size(), steps = steps_.size();
  Term* const registers = registers_.data();
  for (std::size_t i = begin; i < end; ++i) std::fill_n(registers + i * width, unknowns, unset);
  for (std::size_t v = 0; v < values_.size(); ++v) {
    const MatchedTerms value = matches.values[v];
    for (std::size_t i = begin; i < end; ++i) registers[i * width + unknowns + v] = value[first + i];
  }
  for (std::size_t s = 0; s < steps; ++s) {
    const Step& step = steps_[s];
    for (std::size_t i = begin; i < end; ++i) {
      const Cells cells{registers + i * width, step.registers.data()};
      Lead& lead = leads_[i * steps + s];
      lead.state = Lead::State::nothing;
      if (has_unset(cells, step.table->identifying())) continue;
      const Identity identity = step.table->identify(cells);
      if (!identity.by_key && !step.table->key().empty()) continue;
      lead = {identity.hash, identity.by_key, Lead::State::identified};
      if (step.probes) step.table->prefetch(identity);
    }
    for (std::size_t i = begin; i < end && step.probes; ++i) {
      if (i + prefetch_distance < end) prefetch_fact(step, leads_[(i + prefetch_distance) * steps + s]);
      look_up(step, registers + i * width, leads_[i * steps + s]);
    }
  }
}

void FactMaker::prefetch_fact(const Step& step, const Lead& lead) const {
  if (lead.state != Lead::State::identified) return;
  const RowId row = step.table->prefetch_cells({lead.hash_or_row, lead.by_key});
  if (row != no_row && step.guarded == 0 && !reads_targets_)
    history_.prefetch({static_cast<ir::TargetId>(step.index), row});
}

void FactMaker::look_up(const Step& step, Term* registers, Lead& lead) const {
  if (lead.state != Lead::State::identified) return;
  const RowId row = step.table->peek({lead.hash_or_row, lead.by_key}, {registers, step.registers.data()});
  if (row == no_row) return;
  bool done =
      step.guarded > 0 || reads_targets_ || !history_.counts_repeats({static_cast<ir::TargetId>(step.index), row});
  for (ColumnId column = 0; column < step.registers.size(); ++column) {
    Term& term = registers[step.registers[column]];
    const Term held = step.table->at(row, column);
    if (term == unset) term = held;
    done &= term == held;
  }
  lead = {row, lead.by_key, done ? Lead::State::done : Lead::State::found};
}

void FactMaker::fire_one(Firing& firing, const Lead* leads) {
  for (std::size_t s = 0; s < steps_.size(); ++s) {
    const Step& step = steps_[s];
    if (leads[s].state == Lead::State::done) {
      s += step.guarded;
    } else if (step.guarded == 0) {
      if (!make(step, firing, leads[s])) return;
    } else if (!claim(step, firing.registers) ||
               // The core does this faster, but only after a chase that ends.
               (is_cyclic_ && is_satisfied(std::span(steps_).subspan(s + 1, step.guarded),
                                           {firing.registers, firing.registers + width_}))) {
      s += step.guarded;
    }
  }
}

Cause FactMaker::cause_of(Firing& firing) {
  if (firing.cause == no_cause) firing.cause = history_.record(map_, firing.matches.rows, firing.item);
  return firing.cause;
}

// Returns false if the rest of the match is not to be fired.
bool FactMaker::make(const Step& step, Firing& firing, Lead lead) {
  FactTable& table = *step.table;
  const Cells cells{firing.registers, step.registers.data()};
  std::optional<Identity> identity;  // none if it will hold a fresh unknown
  if (lead.state == Lead::State::identified) {
    identity = {lead.hash_or_row, lead.by_key};
  } else if (lead.state == Lead::State::nothing && !has_unset(cells, table.identifying())) {
    identity = table.identify(cells);
    const auto is_unset = [&](std::uint32_t place) { return firing.registers[place] == unset; };
    if (!identity->by_key && std::ranges::any_of(step.registers, is_unset)) {
      if (!std::exchange(firing.claimed, true) && !claim(whole_frontier_, firing.registers)) return false;
      identity.reset();
    }
  }
  RowId row = lead.state == Lead::State::found ? lead.hash_or_row : no_row;
  if (identity) row = table.find(*identity, cells);
  if (row != no_row) {
    unite(step, firing, row);
    return true;
  }
  if (!store_.take_step()) return false;
  for (const std::uint32_t place : step.registers) {
    if (firing.registers[place] == unset) firing.registers[place] = store_.fresh_unknown();
  }
  if (identity) {
    table.insert(*identity, cells);
  } else {
    table.append(cells);
  }
  history_.add_fact(static_cast<ir::TargetId>(step.index), cause_of(firing));
  return true;
}

// The fact that the match would make has the key of this row.
void FactMaker::unite(const Step& step, Firing& firing, RowId row) {
  const FactRef fact{static_cast<ir::TargetId>(step.index), row};
  bool informs = false, conflicts = false;
  for (ColumnId column = 0; column < step.registers.size(); ++column) {
    Term& term = firing.registers[step.registers[column]];
    const Term held = step.table->at(row, column);
    if (term == unset) term = held;
    if (term == held || store_.canonical(term) == store_.canonical(held)) continue;
    const Witnessed kept = store_.canonical(store_.witnessed({fact, column}));
    const Witnessed given = store_.canonical(Witnessed{term, cause_of(firing)});
    if (store_.equate(kept, given)) {
      informs |= !is_unknown(given.term);
    } else {
      store_.report(std::nullopt, {fact, column}, kept, given);
      conflicts = true;
    }
  }
  if (informs || ((conflicts || !reads_targets_) && history_.keeps_repeat(fact)))
    history_.add_cause(fact, cause_of(firing));
}

// Whether the store already has these facts, for some terms in the registers that are unset.
bool FactMaker::is_satisfied(std::span<const Step> steps, std::vector<Term> registers) {
  if (steps.empty()) return true;
  context_.check_cancelled();
  const Step& step = steps.front();
  FactTable& table = *step.table;
  const auto extends = [&](RowId row) {
    if (!table.is_alive(row)) return false;
    std::vector<Term> extended = registers;
    for (ColumnId column = 0; column < table.width(); ++column) {
      Term& term = extended[step.registers[column]];
      if (term == unset) term = table.at(row, column);
      if (term != table.at(row, column)) return false;
    }
    return is_satisfied(steps.subspan(1), std::move(extended));
  };
  const TermRows* best = nullptr;
  Term best_term = unset;
  for (ColumnId column = 0; column < table.width(); ++column) {
    const Term term = registers[step.registers[column]];
    if (term == unset) continue;
    const TermRows& index = table.rows_by_term(column);
    if (best != nullptr && best->count(best_term) <= index.count(term)) continue;
    best = &index;
    best_term = term;
  }
  return best != nullptr ? best->any_of(best_term, extends) : std::ranges::any_of(table.rows_since({}), extends);
}

}  // namespace limno::warehouse::chasing
