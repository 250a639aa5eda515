#include "api/node_offers.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "table/graph.h"
#include "table/term.h"

namespace limno {
namespace {

constexpr std::size_t most_offered = 1000;

// By the codes that subjects and objects share.
using NodeSet = std::vector<bool>;

class NodeFinder {
 public:
  NodeFinder(const Table& graph, const Context& context)
      : graph_(graph), context_(context), terms_(*graph.columns[subject_column]->dictionary) {}

  NodeSet choose(std::span<const NodeChoice> choices) const {
    NodeSet nodes(terms_.size());
    for (RowId row = 0; row < graph_.rows; ++row) nodes[code(subject_column, row)] = true;
    for (const NodeChoice& choice : choices) {
      if (!choice.via.empty()) nodes = follow(nodes, iri_term(choice.via), object_column);
      if (!choice.type.empty()) nodes = follow(nodes, rdf_type_term, subject_column, iri_term(choice.type));
      for (const std::string& property : choice.with) nodes = follow(nodes, iri_term(property), subject_column);
    }
    return nodes;
  }

  NodeOffers describe(const NodeSet& nodes) const {
    const Dictionary& predicates = *graph_.columns[predicate_column]->dictionary;
    const std::size_t type = predicate_code(rdf_type_term);
    std::vector<std::vector<RowId>> rows_of(predicates.size());
    for (RowId row = 0; row < graph_.rows; ++row) {
      if (nodes[code(subject_column, row)]) rows_of[code(predicate_column, row)].push_back(row);
    }
    NodeOffers offers{.nodes = static_cast<std::uint64_t>(std::count(nodes.begin(), nodes.end(), true))};
    std::vector<std::uint8_t> uses(terms_.size());
    for (std::size_t predicate = 0; predicate < predicates.size(); ++predicate) {
      context_.check_cancelled();
      const std::vector<RowId>& rows = rows_of[predicate];
      if (predicate == type) {
        offers.classes = classes_in(rows);
      } else if (!rows.empty()) {
        offers.properties.push_back(property_in(predicates[predicate], rows, uses));
      }
    }
    rank(offers.classes);
    rank(offers.properties);
    return offers;
  }

 private:
  std::size_t code(ColumnId column, RowId row) const {
    return static_cast<std::size_t>(graph_.columns[column]->ints[row]);
  }
  std::string_view object(RowId row) const { return terms_[code(object_column, row)]; }

  // Past the last if no triple has it.
  std::size_t predicate_code(std::string_view term) const {
    const Dictionary& predicates = *graph_.columns[predicate_column]->dictionary;
    std::size_t found = 0;
    while (found < predicates.size() && predicates[found] != term) ++found;
    return found;
  }

  // One end of the triples that lead from `nodes` by `predicate`, to `wanted` unless that is empty.
  NodeSet follow(const NodeSet& nodes, std::string_view predicate, ColumnId end, std::string_view wanted = {}) const {
    context_.check_cancelled();
    const std::size_t by = predicate_code(predicate);
    NodeSet reached(terms_.size());
    for (RowId row = 0; row < graph_.rows; ++row) {
      if (code(predicate_column, row) != by || !nodes[code(subject_column, row)]) continue;
      if (!wanted.empty() && object(row) != wanted) continue;
      if (!terms_[code(end, row)].starts_with('"')) reached[code(end, row)] = true;
    }
    return reached;
  }

  // Named graphs may each have the same triple.
  std::vector<OfferedTerm> classes_in(const std::vector<RowId>& rows) const {
    std::map<std::size_t, std::vector<std::size_t>> members;
    for (const RowId row : rows) members[code(object_column, row)].push_back(code(subject_column, row));
    std::vector<OfferedTerm> classes;
    for (auto& [type, nodes] : members) {
      if (!terms_[type].starts_with('<')) continue;
      std::ranges::sort(nodes);
      const std::size_t repeats = std::ranges::unique(nodes).size();
      classes.push_back({.term = std::string(terms_[type]), .nodes = nodes.size() - repeats});
    }
    return classes;
  }

  // `uses` is all zeros before and after.
  OfferedTerm property_in(std::string_view term, const std::vector<RowId>& rows,
                          std::vector<std::uint8_t>& uses) const {
    OfferedTerm property{.term = std::string(term), .triples = rows.size(), .example = std::string(object(rows[0]))};
    for (const RowId row : rows) {
      property.literals += object(row).starts_with('"') ? 1 : 0;
      std::uint8_t& used = uses[code(subject_column, row)];
      if (used < 2) ++(++used == 1 ? property.nodes : property.several);
    }
    for (const RowId row : rows) uses[code(subject_column, row)] = 0;
    return property;
  }

  static void rank(std::vector<OfferedTerm>& terms) {
    std::ranges::sort(terms, [](const OfferedTerm& a, const OfferedTerm& b) {
      return std::tie(b.nodes, a.term) < std::tie(a.nodes, b.term);
    });
    terms.resize(std::min(terms.size(), most_offered));
  }

  const Table& graph_;
  const Context& context_;
  const Dictionary& terms_;
};

}  // namespace

NodeOffers offers_for_nodes(const Table& graph, std::span<const NodeChoice> choices, const Context& context) {
  if (graph.rows == 0) return {};
  const NodeFinder finder(graph, context);
  return finder.describe(finder.choose(choices));
}

}  // namespace limno
