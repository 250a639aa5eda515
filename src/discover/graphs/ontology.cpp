#include "discover/graphs/ontology.h"

#include <iterator>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

constexpr int deepest_expression = 16;
constexpr std::size_t most_classes = 250;  // with instances; there may be as many superclasses again

}  // namespace

Ontology::Ontology(const Triples& triples, const Context& context)
    : domain(triples.find(rdfs_namespace, "domain")),
      range(triples.find(rdfs_namespace, "range")),
      sub_class_of(triples.find(rdfs_namespace, "subClassOf")),
      triples_(triples),
      context_(context),
      first_(triples.find(rdf_namespace, "first")),
      rest_(triples.find(rdf_namespace, "rest")),
      intersection_of_(triples.find(owl_namespace, "intersectionOf")),
      complement_of_(triples.find(owl_namespace, "complementOf")) {
  for (const Edge& edge : triples.edges(triples.type)) ++instances_[edge.object];
  std::erase_if(instances_, [&](const auto& entry) {
    return !triples.is_iri(entry.first) || is_schema_term(triples.term(entry.first));
  });

  for (const Edge& edge : triples.edges(sub_class_of)) subclasses_[edge.object].push_back(edge.subject);
  for (const Edge& edge : triples.edges(triples.find(owl_namespace, "equivalentClass"))) {
    parts_[edge.object].push_back(edge.subject);
    parts_[edge.subject].push_back(edge.object);
  }
  for (const std::string_view kind : {"unionOf", "disjointUnionOf"}) {
    for (const Edge& edge : triples.edges(triples.find(owl_namespace, kind))) {
      for (const Node item : items(edge.object)) parts_[edge.subject].push_back(item);
    }
  }

  std::unordered_map<std::string_view, PropertyId> by_name;
  for (PropertyId id = 0; id < triples.properties().size(); ++id) by_name.emplace(triples.properties()[id].name, id);
  for (Node node = 0; node < triples.nodes(); ++node) {
    if (node % morsel_rows == 0) context.check_cancelled();
    if (!triples.is_iri(node)) continue;
    if (const auto found = by_name.find(triples.term(node)); found != by_name.end()) {
      names_.emplace(found->second, node);
      properties_.emplace(node, found->second);
    }
  }
  rank_classes();
}

void Ontology::rank_classes() {
  for (const auto& [named, count] : instances_) main_classes_.push_back(named);
  std::ranges::stable_sort(main_classes_, std::greater(), [&](Node named) { return instances_.at(named); });
  main_classes_.resize(std::min(main_classes_.size(), most_classes));
  std::set<Node> seen(main_classes_.begin(), main_classes_.end());
  for (std::size_t i = 0; i < main_classes_.size(); ++i) {
    for (const Arc& above : triples_.values(main_classes_[i], sub_class_of)) {
      const bool named = triples_.is_iri(above.object) && !is_schema_term(triples_.term(above.object));
      if (named && seen.size() < 2 * most_classes && seen.insert(above.object).second) {
        main_classes_.push_back(above.object);
      }
    }
  }
  std::map<Node, std::size_t> sizes;
  for (const Node named : main_classes_) sizes[named] = instances(under(named));
  std::ranges::stable_sort(main_classes_, std::greater(), [&](Node named) { return sizes.at(named); });
}

const ClassSet& Ontology::under(Node expression, int depth) {
  // An expression that refers to itself meets this empty entry.
  const auto [entry, is_new] = known_.try_emplace(expression, ClassSet{.root = expression});
  if (!is_new || depth > deepest_expression) return entry->second;
  context_.check_cancelled();

  std::vector<Node> reached = {expression};
  std::unordered_set<Node> seen = {expression};
  std::set<Node> classes;
  const auto follow = [&](const std::map<Node, std::vector<Node>>& links, Node from) {
    if (instances_.contains(from)) classes.insert(from);
    const auto found = links.find(from);
    if (found == links.end()) return;
    for (const Node below : found->second) {
      if (seen.insert(below).second) reached.push_back(below);
    }
  };
  for (std::size_t next = 0; next < reached.size();) follow(subclasses_, reached[next++]);
  const std::size_t by_subclass = classes.size();
  for (std::size_t next = 0; next < reached.size();) {
    const Node node = reached[next++];
    follow(subclasses_, node);
    follow(parts_, node);
    for (const Node named : by_operators(node, depth + 1)) classes.insert(named);
  }
  entry->second.classes.assign(classes.begin(), classes.end());
  entry->second.by_subclass = triples_.is_iri(expression) && classes.size() == by_subclass;
  return entry->second;
}

std::vector<Node> Ontology::by_operators(Node expression, int depth) {
  std::vector<Node> classes;
  const std::span<const Arc> lists = triples_.values(expression, intersection_of_);
  const std::span<const Arc> opposites = triples_.values(expression, complement_of_);
  if (lists.empty() && opposites.empty()) return classes;
  for (const auto& [named, count] : instances_) classes.push_back(named);
  for (const Arc& list : lists) {
    for (const Node item : items(list.object)) {
      const ClassSet& wanted = under(item, depth);
      std::erase_if(classes, [&](Node named) { return !wanted.contains(named); });
    }
  }
  for (const Arc& opposite : opposites) {
    const ClassSet& unwanted = under(opposite.object, depth);
    std::erase_if(classes, [&](Node named) { return unwanted.contains(named); });
  }
  return classes;
}

std::size_t Ontology::instances(const ClassSet& set) const {
  std::size_t count = 0;
  for (const Node named : set.classes) count += instances_.at(named);
  return count;
}

std::span<const Arc> Ontology::about(PropertyId property, PropertyId through) const {
  const auto name = names_.find(property);
  return name == names_.end() ? std::span<const Arc>() : triples_.values(name->second, through);
}

bool Ontology::is_a(PropertyId property, std::string_view owl_class) const {
  const std::string term = iri_term(std::string(owl_namespace).append(owl_class));
  return std::ranges::any_of(about(property, triples_.type),
                             [&](const Arc& type) { return triples_.term(type.object) == term; });
}

std::optional<PropertyId> Ontology::property_named(Node name) const {
  const auto found = properties_.find(name);
  return found == properties_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Node> Ontology::items(Node list) const {
  std::vector<Node> found;
  std::unordered_set<Node> seen;
  while (seen.insert(list).second) {
    for (const Arc& item : triples_.values(list, first_)) found.push_back(item.object);
    const std::span<const Arc> rest = triples_.values(list, rest_);
    if (!rest.empty()) list = rest.front().object;
  }
  return found;
}

}  // namespace limno::discovery::graphs
