#pragma once

#include <map>
#include <optional>

#include "discover/graphs/triples.h"

namespace limno::discovery::graphs {

// The classes with instances that make a node a member of some class, or of an OWL class expression.
struct ClassSet {
  Node root = 0;
  std::vector<Node> classes;  // ascending
  bool by_subclass = false;   // `root` has a name, and rdfs:subClassOf alone leads there from each

  bool contains(Node named) const { return std::ranges::binary_search(classes, named); }
  bool contains_any(std::span<const Arc> types) const {
    return std::ranges::any_of(types, [&](const Arc& type) { return contains(type.object); });
  }
};

// What RDFS and OWL statements in the graph say.
class Ontology {
 public:
  Ontology(const Triples& triples, const Context& context);

  // Follows subclasses, equivalent classes, unions, intersections and complements.
  const ClassSet& under(Node expression) { return under(expression, 0); }
  std::size_t instances(const ClassSet& set) const;
  // The classes that have instances and the nearest of their superclasses; the greatest first.
  const std::vector<Node>& main_classes() const { return main_classes_; }

  // What the graph says of a property, through rdfs:domain for instance.
  std::span<const Arc> about(PropertyId property, PropertyId through) const;
  // Whether it is, say, an owl:FunctionalProperty.
  bool is_a(PropertyId property, std::string_view owl_class) const;
  std::optional<PropertyId> property_named(Node name) const;
  // The items of an RDF list.
  std::vector<Node> items(Node list) const;

  const PropertyId domain, range, sub_class_of;

 private:
  const ClassSet& under(Node expression, int depth);
  std::vector<Node> by_operators(Node expression, int depth);
  void rank_classes();

  const Triples& triples_;
  const Context& context_;
  const PropertyId first_, rest_, intersection_of_, complement_of_;
  std::map<Node, std::size_t> instances_;
  std::map<Node, std::vector<Node>> subclasses_, parts_;  // the parts are subclasses in other words
  std::map<PropertyId, Node> names_;
  std::map<Node, PropertyId> properties_;
  std::map<Node, ClassSet> known_;
  std::vector<Node> main_classes_;
};

}  // namespace limno::discovery::graphs
