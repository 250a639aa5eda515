#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "discover/discovery.h"

// Candidates as statements of the rule language.
namespace limno::discovery {

// `wanted` as a word that is not yet in `taken`, which it joins.
std::string claim_name(std::string_view wanted, std::set<std::string>& taken);

// Renames views, and moves prefixes into their queries, where a name means something else already.
void settle_names(Candidates& candidates, const Subject& subject);

// Gives each prefix and view once, for the first candidate that needs it.
class Declarations {
 public:
  std::string prefixes_of(const Candidate& candidate);
  std::string views_of(const Candidate& candidate);

 private:
  std::set<std::string> prefixes_, views_;
};

std::string rule_statement(const Candidate& candidate);

struct BoundCandidate {
  Candidate candidate;
  std::size_t rule = 0;  // in the program
};

struct BoundCandidates {
  std::string statements;
  BoundText text;
  std::size_t known_rules = 0;  // they come first in the program
  std::vector<BoundCandidate> candidates;
  std::vector<std::string> refusals;  // why each of the others could not be bound
};

// Each candidate that has no sentence gets one.
BoundCandidates bind_candidates(const Subject& subject, std::span<const NamedTable> sources, Candidates candidates,
                                const Context& context);

}  // namespace limno::discovery
