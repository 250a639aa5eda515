#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "table/graph_summary.h"

namespace limno::discovery::graphs {

using Node = std::uint32_t;        // numbered in order of first sight
using PropertyId = std::uint32_t;  // in GraphSummary::properties
constexpr PropertyId no_property = ~PropertyId{0};

struct Edge {
  Node subject = 0, object = 0;

  auto operator<=>(const Edge&) const = default;
};

// A triple as its subject sees it.
struct Arc {
  PropertyId property = 0;
  Node object = 0;
  RowId row = 0;
};

// Calls use(run) for each run of items that are equal in `member`.
template <typename Item, typename Member, typename Use>
void for_each_run(std::span<const Item> items, Member member, Use use) {
  while (!items.empty()) {
    const auto end = std::ranges::upper_bound(items, items.front().*member, {}, member);
    const auto length = static_cast<std::size_t>(end - items.begin());
    use(items.first(length));
    items = items.subspan(length);
  }
}

// The default graph, by subject and by property.
class Triples {
 public:
  Triples(const Table& graph, const Context& context);

  std::size_t nodes() const { return codes_.size(); }
  std::string_view term(Node node) const { return terms_[codes_[node]]; }
  bool is_iri(Node node) const { return term(node).starts_with('<'); }
  bool is_literal(Node node) const { return term(node).starts_with('"'); }

  // The commonest first.
  const std::vector<PropertySummary>& properties() const { return properties_; }
  PropertyId find(std::string_view space, std::string_view name) const;

  // These are sorted. `no_property` has no triples.
  std::span<const Edge> edges(PropertyId property) const;
  std::span<const Arc> arcs(Node subject) const {
    return std::span(arcs_).subspan(starts_[subject], starts_[subject + 1] - starts_[subject]);
  }
  std::span<const Arc> values(Node subject, PropertyId property) const;
  bool has(Node subject, PropertyId property, Node object) const;
  std::span<const Arc> classes(Node subject) const { return values(subject, type); }

  PropertyId type = no_property, same_as = no_property;

 private:
  const Dictionary& terms_;
  std::vector<PropertySummary> properties_;
  std::vector<std::uint32_t> codes_, starts_;  // by node
  std::vector<Arc> arcs_;
  std::vector<std::vector<Edge>> edges_;
};

// Whether this IRI belongs to RDF, RDFS or OWL and speaks of a schema rather than of data.
bool is_schema_term(std::string_view term);

}  // namespace limno::discovery::graphs
