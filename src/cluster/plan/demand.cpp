#include "cluster/plan/demand.h"

#include <algorithm>
#include <numeric>

#include "cluster/plan/hashing.h"

namespace limno::cluster::planning {
namespace {

constexpr std::size_t frequent_sightings = 4;

double rows_of_items(const Sketch& sketch, std::span<const std::uint32_t> items) {
  double rows = 0;
  for (const std::uint32_t item : items) rows += sketch.weights[item];
  return rows;
}

// The legs without the rows that have none of these keys.
std::vector<LegSample> sifted(const Demand& demand, std::uint32_t dimension, std::span<const std::uint32_t> keys) {
  const KeyFilter filter(keys);
  std::vector<LegSample> legs = demand.legs;
  for (std::size_t i = 0; i < legs.size(); ++i) {
    const Leg& leg = demand.layout.outline.legs[i];
    if (!leg.has(dimension)) continue;
    const auto hashes = legs[i].sketch->sample(leg.keys[dimension]);
    std::erase_if(legs[i].items, [&](std::uint32_t item) { return !filter.holds(hashes[item]); });
    legs[i].rows = rows_of_items(*legs[i].sketch, legs[i].items);
  }
  return legs;
}

double rows_of_legs(std::span<const LegSample> legs) {
  return std::accumulate(legs.begin(), legs.end(), 0.0,
                         [](double sum, const LegSample& leg) { return sum + leg.rows; });
}

// An atom with few rows spares the other legs those whose keys it lacks.
void add_join_sieves(Demand& demand, const Statistics& statistics, KeySets& key_sets) {
  const Outline& outline = demand.layout.outline;
  for (const Leg& leg : std::span(outline.legs).first(outline.atoms)) {
    for (std::uint32_t dimension = 0; dimension < outline.keyed; ++dimension) {
      const auto* keys = leg.has(dimension) ? statistics.at(leg.scan).keys_of(leg.keys[dimension]) : nullptr;
      if (keys == nullptr) continue;
      std::vector<LegSample> legs = sifted(demand, dimension, *keys);
      const double before = rows_of_legs(demand.legs), spared = before - rows_of_legs(legs);
      if (spared < before / 10 || spared < static_cast<double>(keys->size())) continue;
      demand.legs = std::move(legs);
      demand.layout.sieves.push_back({dimension, *key_sets.add({{leg.scan, leg.keys[dimension]}}, statistics)});
    }
  }
}

// A leg that lacks the key goes to every partition, so a dimension serves only if those are small. Else a grid is
// better.
std::optional<std::uint32_t> choose_key(const Demand& demand, std::size_t partitions) {
  const Outline& outline = demand.layout.outline;
  if (outline.keyed == 0) return std::nullopt;
  const Spread spread = outline.keyed > 1 ? spread_of(outline, demand.legs, std::nullopt) : Spread{.agreement = {1}};
  const double all = rows_of_legs(demand.legs);
  std::optional<std::uint32_t> best;
  std::pair<double, double> best_score;
  for (std::uint32_t dimension = 0; dimension < outline.keyed; ++dimension) {
    double copies = 0;
    for (std::size_t leg = 0; leg < outline.legs.size(); ++leg) {
      if (!outline.legs[leg].has(dimension)) copies += demand.legs[leg].rows * static_cast<double>(partitions - 1);
    }
    const std::pair score(copies, spread.agreement[dimension]);
    if (copies > all || (best && best_score <= score)) continue;
    best = dimension;
    best_score = score;
  }
  return best;
}

// Sorts each leg's items by key, and walks them side by side.
void add_keys(Demand& demand, std::uint32_t dimension) {
  const Outline& outline = demand.layout.outline;
  const Spread spread = outline.pair_tests.empty() ? Spread() : spread_of(outline, demand.legs, dimension);
  struct Cursor {
    std::span<const std::uint64_t> hashes;
    std::span<const std::uint32_t> rest;
    double rows = 0;    // of the key at hand
    double others = 0;  // those of them that a sampled row does not stand for itself
  };
  std::vector<Cursor> cursors;
  for (std::size_t i = 0; i < demand.legs.size(); ++i) {
    LegSample& leg = demand.legs[i];
    Cursor& cursor = cursors.emplace_back(Cursor{.rows = leg.rows, .others = leg.rows});
    if (!outline.legs[i].has(dimension)) continue;
    cursor.hashes = leg.sketch->sample(outline.legs[i].keys[dimension]);
    std::ranges::sort(leg.items, {}, [&](std::uint32_t item) { return std::pair(cursor.hashes[item], item); });
    cursor.rest = leg.items;
  }
  while (true) {
    std::uint64_t hash = ~std::uint64_t{0};
    for (const Cursor& cursor : cursors) {
      if (!cursor.rest.empty()) hash = std::min(hash, cursor.hashes[cursor.rest.front()]);
    }
    if (hash == ~std::uint64_t{0}) return;
    Demand::Key key{.hash = static_cast<std::uint32_t>(hash)};
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      if (!outline.legs[i].has(dimension)) continue;
      Cursor& cursor = cursors[i];
      std::size_t seen = 0;
      while (seen < cursor.rest.size() && cursor.hashes[cursor.rest[seen]] == hash) ++seen;
      cursor.rows = rows_of_items(*demand.legs[i].sketch, cursor.rest.first(seen));
      cursor.others = seen == 0 ? 0 : cursor.rows - cursor.rows / static_cast<double>(seen);
      cursor.rest = cursor.rest.subspan(seen);
      key.cost += cost_of_rows(outline.legs[i], cursor.rows, cursor.others);
      key.is_frequent = key.is_frequent || seen >= frequent_sightings;
    }
    for (const PairTest& test : outline.pair_tests) {
      const bool one_sample = outline.legs[test.first].scan == outline.legs[test.second].scan;
      const Cursor& second = cursors[test.second];
      if (!outline.legs[test.first].has(dimension) && !outline.legs[test.second].has(dimension)) continue;
      key.cost += test.nanoseconds * cursors[test.first].rows * (one_sample ? second.others : second.rows) *
                  tested_part(outline, test, spread, {});
    }
    demand.keys.push_back(key);
  }
}

}  // namespace

std::optional<std::uint32_t> KeySets::add(const Sources& sources, const Statistics& statistics) {
  if (const auto found = known_.find(sources); found != known_.end()) return found->second;
  std::vector<std::uint32_t> all;
  for (const auto& [scan, feature] : sources) {
    const std::vector<std::uint32_t>* keys = statistics.at(scan).keys_of(feature);
    if (keys == nullptr) return std::nullopt;
    std::vector<std::uint32_t> united;
    std::ranges::set_union(all, *keys, std::back_inserter(united));
    all = std::move(united);
  }
  sets_.push_back(std::move(all));
  return known_[sources] = static_cast<std::uint32_t>(sets_.size() - 1);
}

std::vector<LegSample> Demand::legs_of(std::uint32_t hash) const {
  std::vector<LegSample> own;
  for (std::size_t i = 0; i < legs.size(); ++i) {
    const Leg& leg = layout.outline.legs[i];
    if (!leg.has(*layout.key)) {
      own.push_back(legs[i]);
      continue;
    }
    const auto hashes = legs[i].sketch->sample(leg.keys[*layout.key]);
    const auto items = std::ranges::equal_range(legs[i].items, std::uint64_t{hash}, {},
                                                [&](std::uint32_t item) { return hashes[item]; });
    own.push_back({legs[i].sketch, {items.begin(), items.end()}, rows_of_items(*legs[i].sketch, items)});
  }
  return own;
}

std::optional<Demand> demand_of(const Outline& outline, const Statistics& statistics, std::size_t partitions,
                                KeySets& key_sets) {
  Demand demand{.layout = {.outline = outline}};
  for (const Leg& leg : outline.legs) {
    const Sketch& sketch = statistics.at(leg.scan);
    if (sketch.rows == 0 && demand.legs.size() < outline.atoms) return std::nullopt;
    std::vector<std::uint32_t> items(sketch.weights.size());
    std::iota(items.begin(), items.end(), 0);
    demand.legs.push_back({&sketch, std::move(items), static_cast<double>(sketch.rows)});
  }
  if (const auto keys = outline.focus ? key_sets.add(outline.focus->sources, statistics) : std::nullopt) {
    if (key_sets[*keys].empty()) return std::nullopt;
    demand.legs = sifted(demand, outline.focus->dimension, key_sets[*keys]);
    demand.layout.sieves.push_back({outline.focus->dimension, *keys});
  }
  add_join_sieves(demand, statistics, key_sets);
  demand.layout.key = choose_key(demand, partitions);
  if (demand.layout.key) add_keys(demand, *demand.layout.key);
  return demand;
}

}  // namespace limno::cluster::planning
