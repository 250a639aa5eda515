#include "discover/graphs/triples.h"

#include <numeric>
#include <unordered_map>

#include "table/graph.h"
#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

// By the code of a predicate.
std::vector<PropertyId> property_ids(const Dictionary& predicates, std::span<const PropertySummary> properties) {
  std::unordered_map<std::string_view, PropertyId> by_name;
  for (PropertyId id = 0; id < properties.size(); ++id) by_name.emplace(properties[id].name, id);
  std::vector<PropertyId> ids(predicates.size(), no_property);
  for (std::size_t code = 0; code < ids.size(); ++code) {
    if (const auto found = by_name.find(predicates[code]); found != by_name.end()) ids[code] = found->second;
  }
  return ids;
}

}  // namespace

Triples::Triples(const Table& graph, const Context& context)
    : terms_(*graph.columns[subject_column]->dictionary),
      properties_(summarise_graph(graph, context, {.paired_properties = 0, .property_sets = 0}).properties),
      edges_(properties_.size()) {
  type = find(rdf_namespace, "type");
  same_as = find(owl_namespace, "sameAs");
  const std::vector<PropertyId> ids = property_ids(*graph.columns[predicate_column]->dictionary, properties_);
  const auto code_at = [&](ColumnId column, RowId row) {
    return static_cast<std::uint32_t>(graph.columns[column]->ints[row]);
  };
  constexpr Node unseen = ~Node{0};
  std::vector<Node> numbers(terms_.size(), unseen);
  const auto node_at = [&](ColumnId column, RowId row) {
    const std::uint32_t code = code_at(column, row);
    if (numbers[code] == unseen) {
      numbers[code] = static_cast<Node>(codes_.size());
      codes_.push_back(code);
    }
    return numbers[code];
  };
  const auto for_each_row = [&](auto use) {
    for (RowId row = 0; row < graph.rows; ++row) {
      if (row % morsel_rows == 0) context.check_cancelled();
      if (!graph.graph->separate_graphs || graph.columns[graph_column]->state(row) == State::null) use(row);
    }
  };

  starts_.resize(terms_.size() + 2);
  for_each_row([&](RowId row) { ++starts_[node_at(subject_column, row) + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  arcs_.resize(starts_.back());
  for_each_row([&](RowId row) {
    arcs_[starts_[node_at(subject_column, row) + 1]++] = {ids[code_at(predicate_column, row)],
                                                          node_at(object_column, row), row};
  });

  // A triple may stand in several named graphs, and is kept once.
  const auto key = [](const Arc& arc) { return std::pair(arc.property, arc.object); };
  std::uint32_t kept = 0;
  for (Node node = 0; node < nodes(); ++node) {
    if (node % morsel_rows == 0) context.check_cancelled();
    const std::span own = std::span(arcs_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
    std::ranges::sort(own, {}, key);
    starts_[node] = kept;
    for (const Arc arc : own) {
      if (kept > starts_[node] && key(arcs_[kept - 1]) == key(arc)) continue;
      arcs_[kept++] = arc;
      edges_[arc.property].push_back({node, arc.object});
    }
  }
  starts_[nodes()] = kept;
}

PropertyId Triples::find(std::string_view space, std::string_view name) const {
  const auto found = std::ranges::find(properties_, iri_term(std::string(space).append(name)), &PropertySummary::name);
  return found == properties_.end() ? no_property : static_cast<PropertyId>(found - properties_.begin());
}

std::span<const Edge> Triples::edges(PropertyId property) const {
  return property == no_property ? std::span<const Edge>() : edges_[property];
}

std::span<const Arc> Triples::values(Node subject, PropertyId property) const {
  const auto range = std::ranges::equal_range(arcs(subject), property, {}, &Arc::property);
  return {range.begin(), range.end()};
}

bool Triples::has(Node subject, PropertyId property, Node object) const {
  return std::ranges::binary_search(values(subject, property), object, {}, &Arc::object);
}

bool is_schema_term(std::string_view term) {
  const std::string_view iri = split_term(term).body;
  for (const std::string_view space : {rdf_namespace, rdfs_namespace, owl_namespace}) {
    if (!iri.starts_with(space)) continue;
    const std::string_view name = iri.substr(space.size());
    return name != "sameAs" && name != "label" && name != "comment" && name != "value";
  }
  return false;
}

}  // namespace limno::discovery::graphs
