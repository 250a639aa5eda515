#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rules/sparql/lower_store.h"
#include "table/graph.h"

namespace limno::sparql {

// A path that is no plain join of triple patterns. It waits for the rest of its pattern, which may bound its ends.
struct PathStep {
  Node from, to;
  const Path* path = nullptr;
};

// Lowers all that reads the graph: triple patterns, property paths and the names of graphs.
class TripleLowering {
 public:
  TripleLowering(Store& store, ir::RelationId graph, const GraphFacts& facts)
      : store_(store), graph_(graph), facts_(facts) {}

  // The join of the triple patterns, less the steps that it adds to `waiting`.
  Block triples(const std::vector<Triple>& patterns, std::vector<PathStep>& waiting, const Scope& scope);
  Solutions join_steps(Solutions solutions, std::vector<PathStep> steps, const Scope& scope);

  // A row for each named graph, with no lineage.
  ir::RelationId graph_names();

 private:
  // Which predicates a step may take.
  struct Predicates {
    std::vector<std::string> terms;
    bool negated = true;

    auto operator<=>(const Predicates&) const = default;
  };

  ir::VarId add_triple(Block& block, const Predicates& predicates, const Scope& scope);
  Block edge(const Node& from, const Predicates& predicates, const Node& to, const Scope& scope);
  Block join_triples(std::vector<Triple> patterns, const Scope& scope);
  void expand(const PathStep& step, std::vector<Triple>& patterns, std::vector<PathStep>& waiting);

  Solutions path(const PathStep& step, const Scope& scope);
  Solutions alternatives(const PathStep& step, const Scope& scope);
  Solutions negated(const PathStep& step, const Scope& scope);
  Solutions repeated(const PathStep& step, const Scope& scope);
  Solutions zero_length(const PathStep& step, std::optional<ir::RelationId> candidates, const Scope& scope);
  Block nodes(const Node& node, std::optional<ir::RelationId> candidates, const Scope& scope);
  std::optional<ir::RelationId> values_at(const Node& end, const Scope& scope);

  Store& store_;
  ir::RelationId graph_;
  const GraphFacts& facts_;
  std::map<Predicates, ir::RelationId> merged_;  // the distinct triples of all graphs
  std::optional<ir::RelationId> graph_names_;
};

}  // namespace limno::sparql
