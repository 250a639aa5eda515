#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/prefixes.h"

namespace limno::importer::shacl {

// Writes terms as SPARQL. All that a query takes from the shapes passes through here, and comes out as one token.
class Spelling {
 public:
  explicit Spelling(const std::vector<Prefix>& declared);

  // These refuse a term that no query can name, and one of another kind.
  std::string term(std::string_view term);
  std::string iri(std::string_view term);
  std::string literal(std::string_view term);

  // For messages: any term.
  std::string shown(std::string_view term) const;

  // Those in what was written.
  const std::vector<Prefix>& used_prefixes() const { return prefixes_.used(); }

 private:
  Prefixes prefixes_;
};

bool is_writable(const Prefix& prefix);

// What follows an IRI's last slash, hash or colon.
std::string local_name(std::string_view term);

}  // namespace limno::importer::shacl
