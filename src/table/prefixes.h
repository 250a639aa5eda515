#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/graph.h"

namespace limno {

// Writes terms (term.h) with prefixed names, for people to read.
class Prefixes {
 public:
  // Where names clash the first holds. Well-known ones such as rdf: and xsd: come after those declared.
  explicit Prefixes(std::span<const Prefix> declared = {});

  // geo:lat, "12"^^xsd:integer, or the term as it is if no prefix fits.
  std::string shorten(std::string_view term) const;

  // The same, but an IRI that no prefix fits gets one named after its namespace, and `used` notes the prefix.
  std::string shorten_freely(std::string_view term);
  // In order of first use.
  const std::vector<Prefix>& used() const { return used_; }
  // Forgets all uses but the first few.
  void keep_used(std::size_t count) { used_.resize(count); }

 private:
  bool has_name(std::string_view name) const;
  const Prefix* find(std::string_view iri) const;
  void invent(std::string_view iri);

  std::vector<Prefix> prefixes_, used_;
};

}  // namespace limno
