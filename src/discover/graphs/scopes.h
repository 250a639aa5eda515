#pragma once

#include "discover/graphs/writer.h"

namespace limno::discovery::graphs {

// The subjects of which a rule may speak: all, those of a class, or those of no class that have some property.
struct Scope {
  std::string word;     // for names; empty for all subjects
  std::string noun;     // follows "every": "ex:Town"
  std::string pattern;  // which binds ?thing, perhaps more than once
  std::string origin;   // the same for a view to start from: its lineage has no triple of the schema
  PropertyId anchor = no_property;
  std::vector<Node> members;

  // Adds a filter rather than a pattern, so that no solution repeats and no rdf:type triple is blamed.
  void restrict(std::vector<std::string>& patterns) const {
    if (!pattern.empty()) patterns.push_back("FILTER EXISTS { " + pattern + " }");
  }
};

struct Evidence {
  std::size_t cases = 0, exceptions = 0;

  void add(bool holds) {
    ++cases;
    exceptions += holds ? 0 : 1;
  }
  Evidence& operator+=(const Evidence& more) {
    cases += more.cases;
    exceptions += more.exceptions;
    return *this;
  }
  double share() const { return cases == 0 ? 0 : static_cast<double>(exceptions) / static_cast<double>(cases); }
  // Whether there are cases enough, and so few exceptions that they are better read as faults than as variety.
  bool convinces(double min_confidence) const;
  double surprise(double chance = 0.5) const;
};

// Subjects that are in just the same scopes form a group, and a tally has the evidence of each group.
using Tally = std::vector<Evidence>;
using ScopeBits = std::uint64_t;
constexpr std::size_t all_subjects = 0;

struct Finding {
  std::size_t scope = 0;
  Evidence evidence;
};

class Scopes {
 public:
  Scopes(const Triples& triples, Ontology& ontology, Writer& writer, Mining& mining);

  // The greatest first, which is `all_subjects`.
  const std::vector<Scope>& list() const { return scopes_; }
  std::size_t group(Node subject) const { return groups_[subject]; }
  Tally tally() const { return Tally(bits_.size()); }
  // Each subject as a case and as an exception.
  const Tally& everyone() const { return everyone_; }

  // The widest scopes among `allowed` in which a claim holds. `settled` has those where its question has an answer
  // already, and gains the new ones.
  std::vector<Finding> choose(const Tally& tally, ScopeBits allowed, ScopeBits& settled) const;

 private:
  void add_classes(const Triples& triples, Ontology& ontology, Writer& writer);
  void add_unclassed(const Triples& triples, Writer& writer);
  void add(Scope scope);
  void form_groups(std::size_t nodes);
  // The evidence of what this scope shares with each.
  std::vector<Evidence> overlaps(const Tally& tally, std::size_t scope) const;
  Evidence evidence_outside(const Tally& tally, std::size_t scope, ScopeBits others) const;

  Mining& mining_;
  std::vector<Scope> scopes_;
  std::vector<std::uint32_t> groups_;  // by node
  std::vector<ScopeBits> bits_;        // by group
  Tally everyone_;
};

}  // namespace limno::discovery::graphs
