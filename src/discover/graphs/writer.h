#pragma once

#include <set>

#include "discover/graphs/ontology.h"
#include "discover/miner.h"
#include "table/prefixes.h"

namespace limno::discovery::graphs {

// Spells terms, variables and views, and gathers the candidates.
class Writer {
 public:
  Writer(const MinedGraph& graph, const Triples& triples);

  // geo:lat
  std::string name(std::string_view term) { return prefixes_.shorten_freely(term); }
  std::string node(Node named) { return name(triples_.term(named)); }
  std::string property(PropertyId id) { return name(triples_.properties()[id].name); }
  // release_date: a word that no other property has, and that is not one of the fixed variables, such as ?thing.
  const std::string& variable(PropertyId id);
  // A word for a class.
  std::string word(const ClassSet& set) const;
  // "ex:Town", or "ex:City or ex:Town" for a class with no name.
  std::string phrase(const ClassSet& set);
  // The pattern by which `variable` is a member.
  std::string membership(std::string_view variable, const ClassSet& set);
  // The same for ?thing, with any subclass path in a filter, lest the schema be blamed for what a member lacks.
  std::string members(const ClassSet& set);

  // The same query gives the same view.
  ViewText view(const std::string& hint, const std::string& select, const std::vector<std::string>& patterns,
                std::string_view modifier = {});
  // The candidate needs only its name, body, English and evidence.
  void add(ViewText view, Candidate candidate);
  Candidates finish() && { return std::move(candidates_); }

 private:
  const Triples& triples_;
  std::string sources_;
  Prefixes prefixes_;
  std::map<PropertyId, std::string> variables_;
  std::map<std::string, std::string> views_;  // names by definition
  std::set<std::string> taken_variables_, taken_views_;
  Candidates candidates_;
};

std::string joined(std::span<const std::string> items, std::string_view separator);

}  // namespace limno::discovery::graphs
