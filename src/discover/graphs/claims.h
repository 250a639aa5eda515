#pragma once

#include "discover/graphs/scopes.h"

namespace limno::discovery::graphs {

// What may be asked of the triples of a property.
struct Demand {
  enum class Form : std::uint8_t { test, single, single_per_language, key };

  Form form = Form::test;
  std::size_t scope = all_subjects;
  bool declared = false;
  bool of_subject = false;  // the test is about ?thing rather than ?object
  std::string test;         // in SPARQL
  std::string name;         // of the test: "is number"
  std::string english;      // "is a number"

  auto operator<=>(const Demand&) const = default;
};

// Writes a rule for each claim, except that many with one demand and no exception share a rule.
class Claims {
 public:
  void add(const Demand& demand, PropertyId property, Evidence evidence) {
    claims_[demand].push_back({property, evidence});
  }
  // Whether a property has a claim of this form on all its objects.
  bool has(PropertyId property, Demand::Form form) const;
  void write(const Scopes& scopes, Writer& writer) const;

 private:
  struct Claim {
    PropertyId property;
    Evidence evidence;
  };
  static void write(const Demand& demand, std::span<const Claim> claims, const Scope& scope, Writer& writer);

  std::map<Demand, std::vector<Claim>> claims_;
};

// The kind of value that a term is: `any_node`, `any_number`, `any_text`, or else its datatype.
constexpr std::string_view any_node = "node", any_number = "number", any_text = "text";
std::string_view kind_of_term(std::string_view term);
std::string_view kind_of_datatype(std::string_view iri);

Demand demand_kind(std::string_view kind, Writer& writer);
// If `lenient`, a node of no class passes.
Demand demand_class(const ClassSet& set, bool of_subject, bool lenient, Writer& writer);

}  // namespace limno::discovery::graphs
