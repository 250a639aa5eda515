#include "io/xml/rdf_xml_tag.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"
#include "io/xml/xml_names.h"
#include "table/ascii.h"
#include "table/term.h"

namespace limno::rdf_xml {
namespace {

using Member = std::optional<std::string_view> Tag::*;

constexpr auto syntax_attributes = std::to_array<std::pair<std::string_view, Member>>({
    {"about", &Tag::about},
    {"ID", &Tag::id},
    {"nodeID", &Tag::node_id},
    {"resource", &Tag::resource},
    {"datatype", &Tag::datatype},
    {"parseType", &Tag::parse_type},
});

Member member_for(std::string_view name) {
  const auto* found = std::ranges::find(syntax_attributes, name, &std::pair<std::string_view, Member>::first);
  return found == syntax_attributes.end() ? nullptr : found->second;
}

std::string expanded(std::string_view name, const XmlNamespaces& namespaces) {
  const std::string_view prefix = prefix_of(name);
  std::string iri(namespaces.find(prefix));
  if (iri.empty()) {
    throw BadDescription(prefix.empty() ? fmt::format("<{}> is in no namespace", name)
                                        : fmt::format("the prefix of {} is not declared", name));
  }
  check_iri(iri += local_name(name));
  return iri;
}

std::string attribute_iri(std::string_view name, const XmlNamespaces& namespaces) {
  if (!prefix_of(name).empty()) return expanded(name, namespaces);
  // The first edition of RDF let these go without a prefix.
  if (name == "about" || name == "ID" || name == "resource" || name == "parseType" || name == "type") {
    return std::string(rdf_namespace).append(name);
  }
  throw BadDescription(fmt::format("the attribute {} is in no namespace", name));
}

}  // namespace

Tag read_tag(std::string_view name, std::span<const XmlAttribute> attributes, const XmlNamespaces& namespaces) {
  Tag tag{.name = name, .iri = expanded(name, namespaces)};
  for (const auto& [key, value] : attributes) {
    if (key == "xml:base") tag.base = value;
    if (key == "xml:lang") tag.language = value;
    if (ascii::equals_lower(key.substr(0, 3), "xml")) continue;
    std::string iri = attribute_iri(key, namespaces);
    const std::string_view own = rdf_name(iri);
    if (const Member member = member_for(own)) {
      if (tag.*member) throw BadDescription(fmt::format("<{}> has rdf:{} twice", name, own));
      tag.*member = value;
    } else if (is_syntax_name(own) || own == "li" || own == "Description") {
      throw BadDescription(fmt::format("rdf:{} cannot be an attribute", own));
    } else {
      tag.properties.push_back({std::move(iri), value});
    }
  }
  if (tag.language && rdf::language_length(*tag.language) != tag.language->size()) {
    throw BadDescription(fmt::format("'{}' is not a language tag", printable(*tag.language)));
  }
  return tag;
}

std::string_view rdf_name(std::string_view iri) {
  return iri.starts_with(rdf_namespace) ? iri.substr(rdf_namespace.size()) : std::string_view();
}

bool is_syntax_name(std::string_view name) {
  return member_for(name) != nullptr || name == "RDF" || name == "aboutEach" || name == "aboutEachPrefix" ||
         name == "bagID";
}

void check_iri(std::string_view iri) {
  if (const auto bad = std::ranges::find_if_not(iri, rdf::is_iri_byte); bad != iri.end()) {
    throw BadDescription(fmt::format("the IRI <{}> holds '{}', which must be written %{:02X}", printable(iri),
                                     printable({&*bad, 1}), static_cast<int>(*bad)));
  }
  if (!rdf::is_absolute_iri(iri)) throw BadDescription(fmt::format("<{}> is not an absolute IRI", printable(iri)));
}

}  // namespace limno::rdf_xml
