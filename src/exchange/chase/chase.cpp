#include "exchange/chase.h"

#include <deque>

#include "exchange/chase/equator.h"
#include "exchange/chase/fact_maker.h"

namespace limno::warehouse {
namespace {

using chasing::Equator;
using chasing::FactMaker;

template <typename RightSide>
struct Dependency {
  Dependency(const ir::Mapping& mapping, std::size_t map, chasing::Sources& sources, chasing::FactStore& facts)
      : store(facts),
        right(mapping, map, facts, sources.runtime().context),
        left(mapping, mapping.maps[map], right.values(), sources, facts) {}

  // Returns whether there was anything new to match.
  bool apply() {
    if (store.stopped() || !left.has_news()) return false;
    left.match_news([&](const chasing::Matches& matches) { right.fire(matches); });
    store.settle();
    return true;
  }

  chasing::FactStore& store;
  RightSide right;
  chasing::LeftSide left;
};

void apply_to_the_end(std::deque<Dependency<Equator>>& equalities) {
  for (bool going = true; going;) {
    going = false;
    for (Dependency<Equator>& equality : equalities) going |= equality.apply();
  }
}

}  // namespace

Chased chase(const ir::Mapping& mapping, std::vector<TablePtr> sources, Constants& constants,
             std::optional<std::uint64_t> most_steps, const Context& context) {
  if (mapping.cycle && !most_steps) throw Error(*mapping.cycle);
  chasing::Sources tables(mapping, std::move(sources), constants, context);
  chasing::FactStore store(mapping, most_steps, context);

  std::deque<Dependency<FactMaker>> generators;
  std::deque<Dependency<Equator>> equalities;
  for (std::size_t map = 0; map < mapping.maps.size(); ++map) {
    if (!mapping.maps[map].equations.empty()) equalities.emplace_back(mapping, map, tables, store);
    if (mapping.maps[map].facts.empty()) continue;
    if (mapping.maps[map].reads_targets) {
      generators.emplace_back(mapping, map, tables, store);
    } else {
      Dependency<FactMaker> load(mapping, map, tables, store);
      load.apply();
      load.right.forget_frontiers();
    }
  }

  // Equalities go first, since each merge may spare facts. The other maps take turns, so that none starves.
  apply_to_the_end(equalities);
  for (bool going = true; going;) {
    going = false;
    for (Dependency<FactMaker>& generator : generators) {
      context.check_cancelled();
      if (!generator.apply()) continue;
      going = true;
      apply_to_the_end(equalities);
    }
  }
  return std::move(store).finish();
}

}  // namespace limno::warehouse
