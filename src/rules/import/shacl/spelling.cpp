#include "rules/import/shacl/spelling.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "rules/import/shacl/shapes_graph.h"
#include "table/term.h"

namespace limno::importer::shacl {
namespace {

bool is_writable_iri(std::string_view iri) {
  static const RE2 allowed(R"([^\x00-\x20<>"{}|^`\\]*)");
  return RE2::FullMatch(iri, allowed);
}

// Whether SPARQL reads the bare text as this very literal.
bool needs_no_quotes(const Term& literal) {
  static const RE2 bare(R"(integer -?\d+|decimal -?\d+\.\d+|boolean (true|false))");
  return literal.datatype.starts_with(xsd_namespace) && literal.datatype.find(' ') == std::string_view::npos &&
         RE2::FullMatch(fmt::format("{} {}", literal.datatype.substr(xsd_namespace.size()), literal.body), bare);
}

// SPARQL may replace \u escapes before it looks for strings, so a backslash of the text must not seem to start one.
std::string quoted(std::string_view escaped) {
  std::string out = "\"";
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    out += escaped[i];
    if (escaped[i] != '\\') continue;
    out += escaped[++i];
    const std::string_view rest = escaped.substr(i);
    if (rest.starts_with("\\u") || rest.starts_with("\\U")) out += escaped[++i] == 'u' ? "\\u0075" : "\\u0055";
  }
  return out + '"';
}

std::vector<Prefix> writable(std::vector<Prefix> prefixes) {
  prefixes.push_back({"sh", std::string(shacl_namespace)});
  std::erase_if(prefixes, [](const Prefix& prefix) { return !is_writable(prefix); });
  return prefixes;
}

}  // namespace

bool is_writable(const Prefix& prefix) {
  static const RE2 plain_name(R"(([A-Za-z][\w-]*)?)");
  return RE2::FullMatch(prefix.name, plain_name) && is_writable_iri(prefix.iri);
}

Spelling::Spelling(const std::vector<Prefix>& declared) : prefixes_(writable(declared)) {}

std::string Spelling::term(std::string_view term) {
  if (is_literal(term)) return literal(term);
  if (!is_iri(term)) refuse("a blank node of the shapes cannot name a node of the data");
  return iri(term);
}

std::string Spelling::iri(std::string_view term) {
  if (!is_iri(term)) refuse(fmt::format("an IRI is expected, not {}", shown(term)));
  const std::string_view body = split_term(term).body;
  if (!is_writable_iri(body)) refuse(fmt::format("{} has a character that no IRI may have", term));
  // Not every character beyond ASCII may stand in a prefixed name.
  const bool is_ascii = std::ranges::all_of(body, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? prefixes_.shorten_freely(term) : std::string(term);
}

std::string Spelling::literal(std::string_view term) {
  static const RE2 language_tag("[a-z]+(-[a-z0-9]+)*");
  if (!is_literal(term)) refuse(fmt::format("a literal is expected, not {}", shown(term)));
  const Term parts = split_term(term);
  if (needs_no_quotes(parts)) return std::string(parts.body);
  if (!parts.datatype.empty()) return quoted(parts.body) + "^^" + iri(iri_term(parts.datatype));
  if (parts.language.empty()) return quoted(parts.body);
  if (!RE2::FullMatch(parts.language, language_tag)) refuse(fmt::format("{} has no valid language tag", term));
  return fmt::format("{}@{}", quoted(parts.body), parts.language);
}

std::string Spelling::shown(std::string_view term) const {
  const Term parts = split_term(term);
  if (parts.kind == TermKind::blank) return "a blank node";
  if (parts.kind == TermKind::literal) {
    return needs_no_quotes(parts) ? std::string(parts.body) : fmt::format("'{}'", parts.text());
  }
  return prefixes_.shorten(term);
}

std::string local_name(std::string_view term) {
  const std::string_view iri = split_term(term).body;
  return std::string(iri.substr(iri.find_last_of("/#:") + 1));
}

}  // namespace limno::importer::shacl
