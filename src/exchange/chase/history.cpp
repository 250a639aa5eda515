#include "exchange/chase/history.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <set>

#include "exchange/maps.h"

namespace limno::warehouse::chasing {

History::History(const ir::Mapping& mapping) : facts_(mapping.targets.size()) {
  for (const ir::Map& map : mapping.maps) {
    maps_.push_back({.name = map.name});
    for (const ir::Atom& atom : map.left.atoms) {
      maps_.back().atoms.push_back({atom.relation, target_of(mapping, atom.relation)});
    }
  }
}

Cause History::record(std::size_t map, std::span<const RowList> rows, std::size_t item) {
  const std::size_t place = matches_.size();
  if (place + rows.size() >= no_cause) {
    throw Error({.code = "row-limit",
                 .message = "the map '" + maps_[map].name + "' has more matches than a chase can hold",
                 .hint = "add conditions that tie its tables to each other, or map the sources a part at a time"});
  }
  matches_.resize(place + 1 + rows.size());
  std::uint32_t* next = &matches_[place];
  *next++ = static_cast<std::uint32_t>(map);
  for (const RowList& list : rows) *next++ = list ? (*list)[item] : static_cast<RowId>(item);
  return static_cast<Cause>(place);
}

void History::reserve(ir::TargetId target, std::size_t map, std::size_t facts) {
  facts_[target].reserve(facts_[target].size() + facts);
  matches_.reserve(matches_.size() + facts * (1 + maps_[map].atoms.size()));
}

void History::add_cause(FactRef fact, Cause cause) {
  std::uint32_t& last = facts_[fact.target][fact.row].last_link;
  links_.push_back({cause, last});
  last = static_cast<std::uint32_t>(links_.size());
}

void History::merge(FactRef into, RowId merged, bool informs) {
  const Fact from = facts_[into.target][merged];
  if (informs || keeps_repeat(into)) add_cause(into, from.first);
  for (std::uint32_t link = from.last_link; link != 0; link = links_[link - 1].previous) {
    if (!informs && !keeps_repeat(into)) break;
    add_cause(into, links_[link - 1].cause);
  }
  if (from.repeats > most_repeats) facts_[into.target][into.row].repeats = from.repeats;
}

bool History::append_causes(FactRef fact, std::vector<Cause>& causes) const {
  const Fact& known = facts_[fact.target][fact.row];
  causes.push_back(known.first);
  const auto begin = std::ssize(causes);
  for (std::uint32_t link = known.last_link; link != 0; link = links_[link - 1].previous) {
    causes.push_back(links_[link - 1].cause);
  }
  std::sort(causes.begin() + begin, causes.end());
  return known.repeats > most_repeats;
}

// Breadth first, so that a long chain of derivations is left as soon as enough rows are known.
Derivation History::trace(std::vector<Cause> causes, bool all_causes, std::size_t most_rows) const {
  Derivation derivation;
  std::array<std::byte, 2048> space;  // enough for most, so that nothing is allocated
  std::pmr::monotonic_buffer_resource memory(space.data(), space.size());
  std::pmr::set<Cause> seen(&memory);
  std::pmr::set<RowRef> seen_rows(&memory);
  for (std::size_t next = 0; next < causes.size() && derivation.rows.size() <= most_rows; ++next) {
    if (!seen.insert(causes[next]).second) continue;
    const std::uint32_t* match = &matches_[causes[next]];
    const Map& map = maps_[*match++];
    if (std::ranges::find(derivation.maps, map.name) == derivation.maps.end()) derivation.maps.push_back(map.name);
    for (const Atom& atom : map.atoms) {
      const RowId row = *match++;
      if (!atom.target) {
        if (seen_rows.insert({atom.relation, row}).second) derivation.rows.push_back({atom.relation, row});
      } else if (all_causes) {
        derivation.more_rows |= append_causes({*atom.target, row}, causes);
      } else {
        causes.push_back(first_cause({*atom.target, row}));
      }
    }
  }
  if (derivation.rows.size() > most_rows) {
    derivation.rows.resize(most_rows);
    derivation.more_rows = true;
  }
  return derivation;
}

Derivation History::behind(ir::TargetId target, RowId origin, std::size_t most_rows) const {
  std::vector<Cause> causes;
  const bool more = append_causes({target, origin}, causes);
  Derivation derivation = trace(std::move(causes), true, most_rows);
  derivation.more_rows |= more;
  return derivation;
}

Derivation History::behind(Cause cause, std::size_t most_rows) const { return trace({cause}, false, most_rows); }

}  // namespace limno::warehouse::chasing
