#include "exchange/core/reduction.h"

#include <algorithm>
#include <utility>

#include "exchange/core/keyed_facts.h"

namespace limno::warehouse {

Reduction::Reduction(const Instance& instance, const ir::Mapping& mapping, std::span<const std::uint8_t> frozen,
                     Buffer<FactRef> open, const Context& context)
    : mapping_(mapping), context_(context), finder_(instance, context), values_(frozen.size()), open_(std::move(open)) {
  for (Unknown unknown = 0; unknown < frozen.size(); ++unknown) {
    values_[unknown] = frozen[unknown] != 0 ? unknown_term(unknown) : any_term;
  }
}

bool Reduction::is_open(FactRef fact) const {
  return !finder_.erased(fact) &&
         std::ranges::any_of(instance().targets[fact.target].columns, [&](const Buffer<Term>& column) {
           return value_in(values_, column[fact.row]) == any_term;
         });
}

std::span<const FactRef> Reduction::open_facts() {
  context_.check_cancelled();
  open_.resize(std::remove_if(open_.begin(), open_.end(), [&](FactRef fact) { return !is_open(fact); }) -
               open_.begin());
  return open_;
}

std::span<const RowId> Reduction::candidates(FactRef fact) {
  pattern_.clear();
  for (const Buffer<Term>& column : instance().targets[fact.target].columns) {
    pattern_.push_back(value_in(values_, column[fact.row]));
  }
  return finder_.candidates(fact.target, pattern_, fact.row);
}

void Reduction::drop(FactRef fact) {
  finder_.erase(fact);
  if (holdings_.empty()) return;
  for_each_free_unknown(instance(), fact, values_, [&](Unknown unknown) { --holdings_[unknown].remaining; });
}

void Reduction::freeze(FactRef fact) {
  for_each_free_unknown(instance(), fact, values_, [&](Unknown unknown) {
    values_[unknown] = unknown_term(unknown);
    if (!holdings_.empty() && count_holders(unknown) > 1) newly_frozen_.push_back(unknown);
  });
}

bool Reduction::is_rigid(FactRef fact) {
  context_.check_cancelled();
  const auto is_frozen = [&](Unknown unknown) { return values_[unknown] != any_term; };
  return has_rigid_key(instance().targets[fact.target], fact.row, mapping_.targets[fact.target].key, is_frozen) ||
         std::ranges::none_of(candidates(fact),
                              [&](RowId row) { return row != fact.row && finder_.fits({fact.target, row}, pattern_); });
}

bool Reduction::freeze_if_rigid(FactRef fact) {
  if (!is_rigid(fact)) return false;
  freeze(fact);
  propagate();
  return true;
}

void Reduction::propagate() {
  while (!newly_frozen_.empty()) {
    const Unknown unknown = newly_frozen_.back();
    newly_frozen_.resize(newly_frozen_.size() - 1);
    for (const FactRef fact : holders(unknown)) {
      if (is_open(fact) && is_rigid(fact)) freeze(fact);
    }
  }
}

void Reduction::list_holders() {
  if (open_facts().empty()) return;
  holdings_ = Buffer<Holding>::zeroed(values_.size());
  for (const FactRef fact : open_) {
    for_each_free_unknown(instance(), fact, values_, [&](Unknown unknown) { ++holdings_[unknown].remaining; });
  }
  context_.check_cancelled();
  std::size_t end = 0;
  for (Holding& holding : holdings_) holding.begin = std::exchange(end, end + holding.remaining);
  holders_ = Buffer<FactRef>(end);
  for (const FactRef fact : open_) {
    for_each_free_unknown(instance(), fact, values_, [&](Unknown unknown) {
      Holding& holding = holdings_[unknown];
      holders_[holding.begin + holding.listed++] = fact;
    });
  }
}

std::span<const FactRef> Reduction::holders(Unknown unknown) {
  Holding& holding = holdings_[unknown];
  FactRef* const facts = holders_.data() + holding.begin;
  if (holding.listed != holding.remaining) {
    const auto is_dropped = [&](FactRef fact) { return finder_.erased(fact); };
    holding.listed = holding.remaining = std::remove_if(facts, facts + holding.listed, is_dropped) - facts;
  }
  return {facts, holding.listed};
}

}  // namespace limno::warehouse
