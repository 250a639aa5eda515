#pragma once

#include <string>
#include <string_view>

namespace limno::rdf {

// Whether it starts with a scheme, such as "http:".
bool is_absolute_iri(std::string_view iri);

// As in RFC 3986, section 5.2, except that an absolute `reference` is left as it is.
std::string resolve_iri(std::string_view base, std::string_view reference);

// Whether an IRI may hold this byte: anything but a space, a control code or one of <>"{}|^`\.
constexpr bool is_iri_byte(char c) {
  return static_cast<unsigned char>(c) > ' ' && c != '<' && c != '>' && c != '"' && c != '{' && c != '}' && c != '|' &&
         c != '^' && c != '`' && c != '\\';
}

// With %XX for each byte that an IRI may not hold, and for each of `also`.
std::string percent_encoded(std::string_view text, std::string_view also = {});

}  // namespace limno::rdf
