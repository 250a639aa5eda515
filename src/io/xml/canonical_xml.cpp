#include "io/xml/canonical_xml.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/xml/xml_names.h"

namespace limno {
namespace {

void append_escaped(std::string& out, std::string_view text, std::string_view special) {
  for (const char c : text) {
    if (special.find(c) == std::string_view::npos) {
      out += c;
    } else if (c < ' ') {
      out += fmt::format("&#x{:X};", static_cast<int>(c));
    } else {
      out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&quot;";
    }
  }
}

}  // namespace

void CanonicalXml::start(std::string_view name, std::span<const XmlAttribute> attributes,
                         const XmlNamespaces& in_scope) {
  std::set<std::string_view> prefixes = {prefix_of(name)};
  std::vector<XmlAttribute> sorted;
  for (const XmlAttribute& attribute : attributes) {
    if (declares_namespace(attribute.name)) continue;
    sorted.push_back(attribute);
    if (!prefix_of(attribute.name).empty()) prefixes.insert(prefix_of(attribute.name));
  }
  std::ranges::sort(sorted, {}, [&](const XmlAttribute& attribute) {
    const std::string_view prefix = prefix_of(attribute.name);
    return std::pair(prefix.empty() ? prefix : in_scope.find(prefix), local_name(attribute.name));
  });

  (out_ += '<') += name;
  declared_.open();
  for (const std::string_view prefix : prefixes) {
    const std::string_view iri = in_scope.find(prefix);
    if (declared_.find(prefix) == iri) continue;
    declared_.bind(prefix, iri);
    append_attribute(prefix.empty() ? "xmlns" : "xmlns:" + std::string(prefix), iri);
  }
  for (const XmlAttribute& attribute : sorted) append_attribute(attribute.name, attribute.value);
  out_ += '>';
}

void CanonicalXml::end(std::string_view name) {
  declared_.close();
  out_ += fmt::format("</{}>", name);
}

void CanonicalXml::text(std::string_view piece) { append_escaped(out_, piece, "&<>\r"); }

void CanonicalXml::append_attribute(std::string_view name, std::string_view value) {
  out_ += fmt::format(" {}=\"", name);
  append_escaped(out_, value, "&<\"\t\n\r");
  out_ += '"';
}

}  // namespace limno
