#include "table/prefixes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "table/ascii.h"
#include "table/term.h"

namespace limno {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 11> well_known = {{
    {"rdf", rdf_namespace},
    {"rdfs", rdfs_namespace},
    {"owl", owl_namespace},
    {"xsd", xsd_namespace},
    {"skos", "http://www.w3.org/2004/02/skos/core#"},
    {"geo", "http://www.w3.org/2003/01/geo/wgs84_pos#"},
    {"prov", "http://www.w3.org/ns/prov#"},
    {"foaf", "http://xmlns.com/foaf/0.1/"},
    {"dc", "http://purl.org/dc/elements/1.1/"},
    {"dcterms", "http://purl.org/dc/terms/"},
    {"schema", "http://schema.org/"},
}};

bool is_name_byte(char c) {
  return ascii::is_letter(c) || ascii::is_digit(c) || c == '_' || c == '-' || static_cast<unsigned char>(c) > 0x7F;
}

// One that needs no escapes.
bool is_local_name(std::string_view name) {
  return !name.starts_with('-') && !name.starts_with('.') && !name.ends_with('.') &&
         std::ranges::all_of(name, [](char c) { return is_name_byte(c) || c == '.'; });
}

// The last word of its path, or else the first telling word of its host.
std::string name_for(std::string_view space) {
  constexpr std::size_t longest = 12;
  std::string_view name = "ns";
  std::size_t slashes = 0;
  bool named = false;
  for (std::size_t at = space.find(':'); at < space.size();) {
    if (!ascii::is_letter(space[at])) {
      slashes += space[at++] == '/';
      continue;
    }
    const std::size_t begin = at;
    while (at < space.size() && ascii::is_letter(space[at])) ++at;
    const std::string_view word = space.substr(begin, at - begin);
    if (word.size() < 2 || word == "www" || (slashes == 2 && named)) continue;
    name = word;
    named = true;
  }
  return ascii_lower(name.substr(0, longest));
}

std::string_view iri_of(const Term& term) { return term.kind == TermKind::iri ? term.body : term.datatype; }

}  // namespace

Prefixes::Prefixes(std::span<const Prefix> declared) {
  for (const Prefix& prefix : declared) {
    if (!has_name(prefix.name)) prefixes_.push_back(prefix);
  }
  for (const auto& [name, iri] : well_known) {
    if (!has_name(name)) prefixes_.push_back({std::string(name), std::string(iri)});
  }
}

bool Prefixes::has_name(std::string_view name) const {
  return std::ranges::find(prefixes_, name, &Prefix::name) != prefixes_.end();
}

const Prefix* Prefixes::find(std::string_view iri) const {
  const Prefix* best = nullptr;
  for (const Prefix& prefix : prefixes_) {
    const bool longer = prefix.iri.size() > (best == nullptr ? 0 : best->iri.size());
    if (longer && iri.starts_with(prefix.iri) && is_local_name(iri.substr(prefix.iri.size()))) best = &prefix;
  }
  return best;
}

void Prefixes::invent(std::string_view iri) {
  const std::size_t cut = iri.find_last_of("#/");
  if (cut == std::string_view::npos || cut + 1 == iri.size() || !is_local_name(iri.substr(cut + 1))) return;
  const std::string_view space = iri.substr(0, cut + 1);
  if (space.ends_with("://")) return;
  const std::string stem = name_for(space);
  std::string name = stem;
  for (int number = 2; has_name(name); ++number) name = stem + std::to_string(number);
  prefixes_.push_back({name, std::string(space)});
}

std::string Prefixes::shorten(std::string_view term) const {
  const std::string_view iri = iri_of(split_term(term));
  const Prefix* prefix = find(iri);
  if (prefix == nullptr) return std::string(term);
  // The IRI and its brackets end the spelling.
  std::string text(term.substr(0, term.size() - iri.size() - 2));
  return text.append(prefix->name).append(":").append(iri.substr(prefix->iri.size()));
}

std::string Prefixes::shorten_freely(std::string_view term) {
  const std::string_view iri = iri_of(split_term(term));
  if (find(iri) == nullptr) invent(iri);
  const Prefix* prefix = find(iri);
  if (prefix != nullptr && std::ranges::find(used_, prefix->name, &Prefix::name) == used_.end()) {
    used_.push_back(*prefix);
  }
  return shorten(term);
}

}  // namespace limno
