#pragma once

#include "discover/graphs/claims.h"

namespace limno::discovery::graphs {

// What the steps of one search share.
struct Search {
  Search(const MinedGraph& mined, Mining& settings);

  bool convinces(const Evidence& evidence) const { return evidence.convinces(mining.min_confidence); }
  // Takes so many steps from the budget.
  bool affords(std::size_t steps) const;

  const MinedGraph& graph;
  Mining& mining;
  Triples triples;
  Ontology ontology;
  Writer writer;
  Scopes scopes;
  Claims claims;
  std::vector<PropertyId> properties;  // those of the data rather than of its schema; the commonest first
  std::set<PropertyId> mirrors;        // each is the inverse of a commoner one
  std::set<std::pair<std::string, PropertyId>> counted;  // required by a declared cardinality, by Scope::noun
};

// By subject: whether it has one value, or one in each language.
Tally tally_single(const Search& search, PropertyId property, bool per_language);
// By triple: whether no other subject has the value; with `in_group`, no other in the same scopes.
Tally tally_key(const Search& search, PropertyId property, bool in_group);
Evidence total(const Tally& tally);

void state_declared(Search& search);
void mine_stars(Search& search);
void mine_link_shapes(Search& search);
void mine_linked_values(Search& search);
void mine_star_tables(Search& search);

}  // namespace limno::discovery::graphs
