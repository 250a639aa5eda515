#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// An RDF term is text in one canonical N-Triples spelling, so two terms are the same exactly when their texts are:
// <iri>, _:label, "text", "text"@en or "text"^^<iri>. A language is in lower case, and xsd:string is left out.
// In a literal, only quotes, backslashes and control characters are escaped. In an IRI nothing is.
namespace limno {

constexpr std::string_view rdf_namespace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
constexpr std::string_view rdfs_namespace = "http://www.w3.org/2000/01/rdf-schema#";
constexpr std::string_view owl_namespace = "http://www.w3.org/2002/07/owl#";
constexpr std::string_view xsd_namespace = "http://www.w3.org/2001/XMLSchema#";
constexpr std::string_view rdf_type_term = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";

enum class TermKind : std::uint8_t { iri, blank, literal };

// The parts of a spelling, which must outlive them.
struct Term {
  TermKind kind = TermKind::literal;
  std::string_view body;      // the IRI, the label, or the literal's text with its escapes
  std::string_view datatype;  // an IRI; empty for a plain string and for one with a language
  std::string_view language;

  // `body` with no escapes. It is kept in `scratch` if it had any.
  std::string_view text(std::string& scratch) const;
  std::string text() const;
};

Term split_term(std::string_view spelling);

void append_iri(std::string& out, std::string_view iri);
void append_literal(std::string& out, std::string_view text, std::string_view datatype = {},
                    std::string_view language = {});

std::string iri_term(std::string_view iri);
std::string literal_term(std::string_view text, std::string_view datatype = {}, std::string_view language = {});
// Such as xsd_term("12", "integer").
std::string xsd_term(std::string_view text, std::string_view type);

}  // namespace limno
