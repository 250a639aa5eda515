// What RDFS and OWL declare, read as constraints. Under OWL's own reading most of it only adds facts, so a statement
// that the data mostly breaks is taken to be meant that way, and is left out.
#include <charconv>

#include "discover/graphs/search.h"
#include "rules/vocabulary.h"
#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

bool is_mostly_kept(const Evidence& evidence) { return 2 * evidence.exceptions < evidence.cases; }

void claim(Search& search, Demand demand, PropertyId property, const Evidence& evidence) {
  demand.declared = true;
  if (is_mostly_kept(evidence)) search.claims.add(demand, property, evidence);
}

void state_datatype(Search& search, PropertyId property, std::string_view datatype) {
  const std::string_view kind = kind_of_datatype(datatype);
  Evidence evidence;
  for (const Edge& edge : search.triples.edges(property))
    evidence.add(kind_of_term(search.triples.term(edge.object)) == kind);
  claim(search, demand_kind(kind, search.writer), property, evidence);
}

void state_class(Search& search, PropertyId property, Node expression, bool of_subject) {
  const Triples& triples = search.triples;
  const ClassSet& declared = search.ontology.under(expression);
  if (declared.classes.empty()) return;
  ClassSet set = declared;
  std::set<Node> tried;
  Evidence fitting, classed;
  for (const Edge& edge : triples.edges(property)) {
    const Node node = of_subject ? edge.subject : edge.object;
    const std::span<const Arc> types = triples.classes(node);
    if (!triples.is_literal(node)) classed.add(!types.empty());
    if (types.empty() && !triples.is_literal(node)) continue;
    // A node that is known only as a member of a wider class may well be of the narrower one.
    for (const Arc& type : types) {
      if (set.contains_any(types) || !tried.insert(type.object).second) continue;
      const ClassSet& wider = search.ontology.under(type.object);
      if (!wider.contains(type.object) || !std::ranges::includes(wider.classes, declared.classes)) continue;
      set.classes.insert(std::ranges::lower_bound(set.classes, type.object), type.object);
      set.by_subclass = false;
    }
    fitting.add(set.contains_any(types));
  }
  // Where nearly every node has a class, one without is a broken link; elsewhere the statement gives it its class.
  const bool lenient = classed.exceptions > 0 && !search.convinces(classed);
  if (!lenient) fitting += {classed.exceptions, classed.exceptions};
  claim(search, demand_class(set, of_subject, lenient, search.writer), property, fitting);
}

void state_property(Search& search, PropertyId property) {
  const Ontology& ontology = search.ontology;
  const auto affordable = [&] { return search.affords(30 * search.triples.edges(property).size()); };
  if (ontology.is_a(property, "FunctionalProperty") && affordable()) {
    claim(search, {.form = Demand::Form::single}, property, total(tally_single(search, property, false)));
  }
  if (ontology.is_a(property, "InverseFunctionalProperty") && affordable()) {
    claim(search, {.form = Demand::Form::key}, property, total(tally_key(search, property, false)));
  }
  for (const Arc& domain : ontology.about(property, ontology.domain)) {
    if (affordable()) state_class(search, property, domain.object, true);
  }
  for (const Arc& range : ontology.about(property, ontology.range)) {
    if (!affordable()) return;
    const std::string_view iri = split_term(search.triples.term(range.object)).body;
    if (search.triples.is_iri(range.object) && search.ontology.under(range.object).classes.empty()) {
      state_datatype(search, property, iri);
    } else {
      state_class(search, property, range.object, false);
    }
  }
}

std::vector<std::vector<Node>> disjoint_groups(const Search& search) {
  const Triples& triples = search.triples;
  std::vector<std::vector<Node>> groups;
  for (const Edge& edge : triples.edges(triples.find(owl_namespace, "disjointUnionOf"))) {
    groups.push_back(search.ontology.items(edge.object));
  }
  // The members of owl:AllDifferent and the like are no classes, and drop out for want of instances.
  for (const Edge& edge : triples.edges(triples.find(owl_namespace, "members"))) {
    groups.push_back(search.ontology.items(edge.object));
  }
  for (const Edge& edge : triples.edges(triples.find(owl_namespace, "disjointWith"))) {
    groups.push_back({edge.subject, edge.object});
  }
  return groups;
}

void state_disjoint(Search& search) {
  Writer& writer = search.writer;
  std::set<std::pair<Node, Node>> apart;
  for (std::vector<Node>& group : disjoint_groups(search)) {
    std::erase_if(
        group, [&](Node side) { return !search.triples.is_iri(side) || search.ontology.under(side).classes.empty(); });
    std::vector<std::pair<Node, Node>> sides;  // each class with instances, and the member that it falls under
    for (const Node side : group) {
      for (const Node named : search.ontology.under(side).classes) sides.emplace_back(named, side);
    }
    if (!search.affords(50 * sides.size() * sides.size())) continue;
    const std::size_t known = apart.size();
    for (const auto& [a, side_of_a] : sides) {
      for (const auto& [b, side_of_b] : sides) {
        if (side_of_a != side_of_b) apart.emplace(a, b);
      }
    }
    if (apart.size() == known) continue;

    std::vector<std::string> patterns = {"?thing a ?class", "VALUES (?class ?side) {"};
    std::vector<std::string> names;
    for (const Node side : group) {
      names.push_back(writer.node(side));
      for (const Node named : search.ontology.under(side).classes) {
        patterns.push_back("    (" + writer.node(named) + ' ' + names.back() + ')');
      }
    }
    patterns.emplace_back("}");
    const std::string stem =
        writer.word(search.ontology.under(group[0])) + "_or_" + writer.word(search.ontology.under(group[1]));
    const ViewText view = writer.view(stem + "_things", "DISTINCT ?thing ?side", patterns);
    writer.add(view,
               {.name = stem + " not both",
                .body = "unique " + view.name + "(thing)",
                .english = "Nothing is of more than one of the classes " + listed(names) + ", as the schema declares",
                .declared = true});
  }
}

struct Bounds {
  std::size_t least = 0, most = ~std::size_t{0};
};

void state_cardinality(Search& search, const ClassSet& set, PropertyId property, Bounds bounds) {
  const Triples& triples = search.triples;
  Evidence evidence;
  for (const Edge& edge : triples.edges(triples.type)) {
    if (!set.contains(edge.object)) continue;
    const std::size_t count = triples.values(edge.subject, property).size();
    evidence.add(count >= bounds.least && count <= bounds.most);
  }
  if (!is_mostly_kept(evidence)) return;
  Writer& writer = search.writer;
  if (bounds.least > 0) search.counted.emplace(writer.phrase(set), property);
  const std::string least = std::to_string(bounds.least), most = std::to_string(bounds.most);
  const auto [test, words] = bounds.least == bounds.most ? std::pair("= " + least, "exactly " + least)
                             : bounds.least == 0         ? std::pair("<= " + most, "at most " + most)
                                                         : std::pair(">= " + least, "at least " + least);
  const std::string stem = writer.word(set) + '_' + writer.variable(property);
  const ViewText view = writer.view(
      stem + "_counts", "?thing (COUNT(DISTINCT ?object) AS ?times)",
      {writer.members(set), "OPTIONAL { ?thing " + writer.property(property) + " ?object }"}, "GROUP BY ?thing");
  writer.add(view, {.name = stem + ' ' + words,
                    .body = view.name + "(t) -> t.times " + test,
                    .english = "Every " + writer.phrase(set) + " has " + words + ' ' + writer.property(property) +
                               ", as the schema declares",
                    .surprise = evidence.surprise(),
                    .declared = true});
}

void state_cardinalities(Search& search) {
  const Triples& triples = search.triples;
  const PropertyId on_property = triples.find(owl_namespace, "onProperty");
  for (const std::string_view kind : {"cardinality", "minCardinality", "maxCardinality"}) {
    const PropertyId limit = triples.find(owl_namespace, kind);
    for (const Edge& edge : triples.edges(search.ontology.sub_class_of)) {
      const std::span<const Arc> numbers = triples.values(edge.object, limit),
                                 names = triples.values(edge.object, on_property);
      if (numbers.empty() || names.empty()) continue;
      const std::optional<PropertyId> property = search.ontology.property_named(names.front().object);
      const std::string_view digits = split_term(triples.term(numbers.front().object)).body;
      std::uint32_t number = 0;
      if (!property || std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc())
        continue;
      if (kind == "minCardinality" && number == 0) continue;
      Bounds bounds;
      if (kind != "maxCardinality") bounds.least = number;
      if (kind != "minCardinality") bounds.most = number;
      if (search.affords(10 * triples.edges(triples.type).size())) {
        state_cardinality(search, search.ontology.under(edge.subject), *property, bounds);
      }
    }
  }
}

}  // namespace

void state_declared(Search& search) {
  for (const PropertyId property : search.properties) state_property(search, property);
  state_disjoint(search);
  state_cardinalities(search);
}

}  // namespace limno::discovery::graphs
