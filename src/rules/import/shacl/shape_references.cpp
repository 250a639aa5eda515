#include "rules/import/shacl/shape_references.h"

#include <fmt/format.h>

#include <algorithm>

#include "table/term.h"

namespace limno::importer::shacl {
namespace {

bool leads_on(const Triple& triple) {
  static const std::set<std::string> links = {sh("node"),   sh("property"), sh("not"),
                                              sh("and"),    sh("or"),       sh("xone"),
                                              rdf("first"), rdf("rest"),    sh("qualifiedValueShape")};
  return links.contains(triple.predicate);
}

bool reaches(const std::string& from, const std::string& to, bool by_property_only, const ShapesGraph& graph) {
  std::vector<const std::string*> waiting = {&from};
  std::set<std::string_view> seen = {from};
  while (!waiting.empty()) {
    const std::string& node = *waiting.back();
    waiting.pop_back();
    if (node == to) return true;
    if (is_deactivated(node, graph)) continue;
    for (const Triple* triple : graph.about(node)) {
      const bool follows = by_property_only ? triple->keyword() == "property" : leads_on(*triple);
      if (follows && seen.insert(triple->object).second) waiting.push_back(&triple->object);
    }
  }
  return false;
}

}  // namespace

bool is_deactivated(const std::string& shape, const ShapesGraph& graph) {
  static const std::string deactivated = sh("deactivated");
  static const std::string yes = xsd_term("true", "boolean");
  return graph.has(shape, deactivated, yes);
}

void check_reference(const Triple& clause, const std::string& other, const ShapesGraph& graph) {
  if (is_literal(other)) refuse("a shape is expected, not a literal");
  if (is_iri(other) && graph.about(other).empty()) {
    refuse(fmt::format("the files say nothing about the shape {}; import it along with them", other));
  }
  if (is_deactivated(other, graph)) return;
  const bool is_property = clause.keyword() == "property";
  if (is_property && graph.objects(other, sh("path")).empty()) refuse("a property shape needs an sh:path");
  if (reaches(other, clause.subject, is_property, graph)) {
    refuse("the shape refers to itself through this, and SHACL gives recursion no meaning");
  }
}

std::vector<std::string> sibling_shapes(const std::string& shape, const ShapesGraph& graph) {
  const std::string own = graph.only_object(shape, "qualifiedValueShape");
  std::vector<std::string> siblings;
  for (const Triple* parent : graph.pointing_to(shape)) {
    if (parent->keyword() != "property") continue;
    for (const std::string& property : graph.objects(parent->subject, sh("property"))) {
      for (const std::string& other : graph.objects(property, sh("qualifiedValueShape"))) {
        if (other != own && std::ranges::find(siblings, other) == siblings.end()) siblings.push_back(other);
      }
    }
  }
  return siblings;
}

}  // namespace limno::importer::shacl
