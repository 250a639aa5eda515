#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/context.h"
#include "table/table.h"

// What a graph holds, counted exactly over the union of its graphs, where a triple counts once. Nothing is inferred:
// the classes of a node are its rdf:type values. Names are terms (term.h). Each list has its greatest count first, and
// equal counts in the order of their names.
namespace limno {

struct NamedCount {
  std::string name;
  std::uint64_t count = 0;
};

// How many triples of one property each of some nodes is in.
struct Multiplicity {
  std::uint64_t nodes = 0;    // in at least one
  std::uint64_t several = 0;  // in more than one
  std::uint64_t least = 0, most = 0;

  void add(std::uint64_t triples);
};

struct PropertySummary {
  std::string name;
  std::uint64_t triples = 0;
  Multiplicity subjects, objects;

  // These all count triples, by their object.
  std::uint64_t iris = 0, blanks = 0, literals = 0;
  std::uint64_t untyped = 0;               // IRIs and blank nodes of no class
  std::vector<NamedCount> datatypes;       // xsd:string and rdf:langString too
  std::vector<NamedCount> languages;       // named by their tags
  std::vector<NamedCount> object_classes;  // an object counts for each of its classes
};

// How the instances of one class use a property.
struct PropertyUse {
  std::uint32_t property = 0;  // in GraphSummary::properties
  Multiplicity subjects;
};

struct ClassSummary {
  std::string name;
  std::uint64_t instances = 0;
  std::vector<PropertyUse> properties;  // without rdf:type; equals are in the order of GraphSummary::properties
};

// The subjects that have these properties and no other.
struct PropertySet {
  std::vector<std::uint32_t> properties;  // in GraphSummary::properties, ascending
  std::uint64_t subjects = 0;
};

// The subjects that have both properties.
struct PropertyPair {
  std::uint32_t first = 0, second = 0;  // in GraphSummary::properties; first < second
  std::uint64_t subjects = 0;
};

struct GraphSummary {
  std::uint64_t triples = 0, subjects = 0, untyped_subjects = 0;
  std::uint64_t property_set_count = 0;
  std::vector<NamedCount> graphs;  // the named ones, with their triples
  std::vector<PropertySummary> properties;
  std::vector<ClassSummary> classes;
  std::vector<PropertySet> property_sets;
  std::vector<PropertyPair> pairs;  // those that occur
};

// Whatever could grow with the product of classes and properties is kept to the commonest.
struct SummaryLimits {
  std::size_t detailed_classes = 1000;  // which have their properties listed, and stand among object classes
  std::size_t class_properties = 200;   // for each class
  std::size_t object_classes = 20;      // for each property
  std::size_t paired_properties = 100;
  std::size_t property_sets = 100;
};

// `graph` is a table of statements (graph.h).
GraphSummary summarise_graph(const Table& graph, const Context& context, const SummaryLimits& limits = {});

}  // namespace limno
