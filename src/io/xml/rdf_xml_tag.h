#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "io/xml/xml_namespaces.h"

namespace limno::rdf_xml {

// A departure from the grammar, which costs the description that it is in.
class BadDescription : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A start tag, with its names expanded and its attributes sorted by what they mean.
struct Tag {
  struct Property {
    std::string iri;
    std::string_view value;
  };

  std::string_view name;  // as written
  std::string iri;
  std::optional<std::string_view> about, id, node_id, resource, datatype, parse_type, base, language;
  std::vector<Property> properties;
};

// Throws BadDescription.
Tag read_tag(std::string_view name, std::span<const XmlAttribute> attributes, const XmlNamespaces& namespaces);

// What follows the RDF namespace, or nothing for an IRI outside it.
std::string_view rdf_name(std::string_view iri);
// Whether that name belongs to the syntax, and so can be no class and no property.
bool is_syntax_name(std::string_view name);

// Throws BadDescription unless it is absolute and has only what an IRI may hold.
void check_iri(std::string_view iri);

}  // namespace limno::rdf_xml
