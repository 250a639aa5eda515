#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rules/import/shacl/path.h"
#include "rules/import/shacl/value_tests.h"

// A constraint is a pattern for what breaks it. A shape within another is a condition made of EXISTS over the patterns
// of its constraints. Each of those binds the node that it is about, so it runs once, as a semi-join or an anti-join,
// and a query grows only as the shapes do.
namespace limno::importer::shacl {

// A shape as it applies to the nodes of one variable.
struct Scope {
  std::string focus = "?focus";
  Path path;
  std::vector<std::string> named_nodes;  // of sh:targetNode, in SPARQL: the only foci that the data may not hold
  int depth = 0;                         // shapes around this one
  int steps = 0;                         // those of them that have a path, and so variables
  bool may_weaken = true;                // to leave a constraint out here can only hide violations, never make one up

  // A name that no scope around this one uses.
  std::string variable(std::string_view stem) const;
  // The pattern that leads from the focus along the path.
  std::string link(const std::string& value) const;
};

struct Breach {
  std::string pattern;  // empty if the filter is on the focus alone
  Condition filter;
  std::vector<std::string> columns;   // that show what is wrong, beside the focus
  std::optional<std::uint64_t> most;  // if set, only groups by focus and columns that have more values than this
  std::string words;                  // what is asked: "has at most 1 value"

  std::string body() const { return pattern + filter.filters(); }
};

// Ends the rule that is being made, where Untranslatable may end just a part of it.
struct TooLarge {
  std::string reason;
};

class Constraints {
 public:
  using OnSkip = std::function<void(const Triple& clause, const std::string& reason)>;

  // `on_skip` is told of the clauses of inner shapes that are left out.
  Constraints(const ShapesGraph& graph, Spelling& spelling, OnSkip on_skip);

  // The query for a clause's violations among the nodes that `foci` binds to ?focus; none if there can be none.
  struct Query {
    std::string text, words;
  };
  std::optional<Query> query(const Triple& clause, const Scope& scope, const std::string& foci);

 private:
  std::optional<Breach> breach(const Triple& clause, const Scope& scope);
  std::optional<ValueTest> shape_test(const Triple& clause, const std::string& value, const Scope& scope);
  std::optional<Breach> count_breach(const Triple& clause, const Scope& scope);
  std::optional<Breach> pair_breach(const Triple& clause, const Scope& scope);
  Breach closed_breach(const Triple& clause, const Scope& scope);
  void check_is_harmless(const Triple& clause) const;
  std::string in_words(const std::vector<std::string>& shapes, std::string_view conjunction);

  // Whether `value` conforms to `shape`, which `clause` names.
  Condition conforms(const Triple& clause, const std::string& shape, const std::string& value, const Scope& outer,
                     bool may_weaken);

  const ShapesGraph& graph_;
  Spelling& spelling_;
  OnSkip on_skip_;
  std::set<std::string> custom_parameters_;
  std::size_t clauses_ = 0;  // in the query so far
};

}  // namespace limno::importer::shacl
