#include "discover/graphs/claims.h"

#include <array>

#include "rules/vocabulary.h"
#include "table/term.h"

namespace limno::discovery::graphs {
namespace {

// How many claims it takes to share a rule.
std::size_t least_bundle(Demand::Form form) {
  if (form == Demand::Form::test) return 2;
  return form == Demand::Form::single ? 7 : ~std::size_t{0};
}

std::string xsd_name(std::string_view name, Writer& writer) {
  return writer.name(iri_term(std::string(xsd_namespace).append(name)));
}

}  // namespace

bool Claims::has(PropertyId property, Demand::Form form) const {
  return std::ranges::any_of(claims_, [&](const auto& entry) {
    const auto& [demand, claims] = entry;
    return demand.form == form && demand.scope == all_subjects && !demand.of_subject &&
           std::ranges::find(claims, property, &Claim::property) != claims.end();
  });
}

void Claims::write(const Scopes& scopes, Writer& writer) const {
  for (const auto& [demand, claims] : claims_) {
    std::vector<Claim> clean;
    std::ranges::copy_if(claims, std::back_inserter(clean),
                         [](const Claim& claim) { return claim.evidence.exceptions == 0; });
    const bool bundled = clean.size() >= least_bundle(demand.form);
    const Scope& scope = scopes.list()[demand.scope];
    if (bundled) write(demand, clean, scope, writer);
    for (const Claim& claim : claims) {
      if (!bundled || claim.evidence.exceptions > 0) write(demand, {&claim, 1}, scope, writer);
    }
  }
}

void Claims::write(const Demand& demand, std::span<const Claim> claims, const Scope& scope, Writer& writer) {
  std::vector<std::string> names;
  Evidence evidence;
  for (const Claim& claim : claims) {
    names.push_back(writer.property(claim.property));
    evidence += claim.evidence;
  }
  const bool several = claims.size() > 1;
  const std::string column =
      several || demand.form == Demand::Form::test ? "object" : writer.variable(claims.front().property);
  const std::string stem =
      (scope.word.empty() ? "" : scope.word + '_') + writer.variable(claims.front().property) + (several ? "_etc" : "");
  std::string select = (several ? "?thing ?property ?" : "?thing ?") + column;
  std::vector<std::string> patterns;
  if (several) patterns.push_back("VALUES ?property { " + joined(names, " ") + " }");
  patterns.push_back("?thing " + (several ? "?property" : names.front()) + " ?" + column);
  scope.restrict(patterns);
  const auto bind = [&](const std::string& expression, const std::string& variable) {
    patterns.push_back("BIND (" + expression + " AS " + variable + ")");
    select += ' ' + variable;
  };
  if (demand.form == Demand::Form::test) bind(demand.test, "?fits");
  if (demand.form == Demand::Form::single_per_language) bind("CONCAT(\"@\", LANG(?" + column + "))", "?tag");
  const ViewText view = writer.view(stem + (demand.of_subject                   ? "_subjects"
                                            : demand.form == Demand::Form::test ? "_objects"
                                                                                : "_values"),
                                    select, patterns);

  constexpr std::size_t most_named = 6;
  if (names.size() > most_named) {
    names.resize(most_named);
    names.back() = std::to_string(claims.size() - most_named + 1) + " other properties";
  }
  const std::string properties = listed(names, "or");
  Candidate rule{.surprise = evidence.surprise(), .declared = demand.declared};
  switch (demand.form) {
    case Demand::Form::test:
      rule.name = stem + (demand.of_subject ? " subject " : " ") + demand.name;
      rule.body = view.name + "(t) -> t.fits";
      rule.english = demand.of_subject
                         ? "Whatever has " + properties
                         : "Every value of " + properties + (scope.word.empty() ? "" : " on any " + scope.noun);
      rule.english += ' ' + demand.english;
      break;
    case Demand::Form::single:
      rule.name = "one " + stem;
      rule.body = "unique " + view.name + (several ? "(thing, property)" : "(thing)");
      rule.english =
          (scope.word.empty() ? "Nothing" : "No " + scope.noun) + " has more than one value of " + properties;
      break;
    case Demand::Form::single_per_language:
      rule.name = "one " + stem + " per language";
      rule.body = "unique " + view.name + "(thing, tag)";
      rule.english =
          (scope.word.empty() ? "Nothing" : "No " + scope.noun) + " has more than one " + properties + " in a language";
      break;
    case Demand::Form::key:
      rule.name = stem + " is key";
      rule.body = "unique " + view.name + "(" + column + ")";
      rule.english = "Each value of " + properties + " belongs to one " + scope.noun;
      break;
  }
  if (demand.declared) rule.english += ", as the schema declares";
  writer.add(view, std::move(rule));
}

std::string_view kind_of_datatype(std::string_view iri) {
  constexpr std::array<std::string_view, 16> numbers = {"integer",
                                                        "decimal",
                                                        "double",
                                                        "float",
                                                        "int",
                                                        "long",
                                                        "short",
                                                        "byte",
                                                        "nonNegativeInteger",
                                                        "positiveInteger",
                                                        "nonPositiveInteger",
                                                        "negativeInteger",
                                                        "unsignedLong",
                                                        "unsignedInt",
                                                        "unsignedShort",
                                                        "unsignedByte"};
  if (iri.empty() || (iri.starts_with(rdf_namespace) && iri.ends_with("#langString"))) return any_text;
  if (!iri.starts_with(xsd_namespace)) return iri;
  const std::string_view name = iri.substr(xsd_namespace.size());
  if (name == "string") return any_text;
  return std::ranges::find(numbers, name) != numbers.end() ? any_number : iri;
}

std::string_view kind_of_term(std::string_view term) {
  return term.starts_with('"') ? kind_of_datatype(split_term(term).datatype) : any_node;
}

Demand demand_kind(std::string_view kind, Writer& writer) {
  if (kind == any_node)
    return {.test = "!isLiteral(?object)", .name = "is node", .english = "is a node, not a literal"};
  if (kind == any_number) return {.test = "isNumeric(?object)", .name = "is number", .english = "is a number"};
  const std::string has_type = "DATATYPE(?object) = ";
  if (kind == any_text) {
    return {.test = "isLiteral(?object) && (LANG(?object) != \"\" || " + has_type + xsd_name("string", writer) + ")",
            .name = "is text",
            .english = "is text"};
  }
  const std::string type = writer.name(iri_term(kind));
  return {.test = "isLiteral(?object) && " + has_type + type,
          .name = "is " + std::string(kind.substr(kind.find_last_of("#/") + 1)),
          .english = "has the datatype " + type};
}

Demand demand_class(const ClassSet& set, bool of_subject, bool lenient, Writer& writer) {
  const std::string variable = of_subject ? "?thing" : "?object";
  Demand demand{.of_subject = of_subject,
                .test = "EXISTS { " + writer.membership(variable, set) + " }",
                .name = "is " + writer.word(set),
                .english = "is of class " + writer.phrase(set)};
  if (lenient) {
    demand.test +=
        std::string(" || ") + (of_subject ? "" : "!isLiteral(?object) && ") + "NOT EXISTS { " + variable + " a [] }";
    demand.english += " if it has a class";
  }
  return demand;
}

}  // namespace limno::discovery::graphs
