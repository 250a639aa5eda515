#include "rules/import/shacl/value_tests.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "base/text.h"
#include "rules/sparql/xpath_pattern.h"
#include "table/term.h"

namespace limno::importer::shacl {
namespace {

struct Bound {
  std::string_view keyword, symbol, words;
};
constexpr std::array bounds = {Bound{"minInclusive", ">=", "at least"}, Bound{"minExclusive", ">", "more than"},
                               Bound{"maxInclusive", "<=", "at most"}, Bound{"maxExclusive", "<", "less than"}};

struct NodeKind {
  std::string_view name, function;
  bool wanted;
  std::string_view words;
};
constexpr std::array node_kinds = {NodeKind{"IRI", "isIRI", true, "an IRI"},
                                   NodeKind{"BlankNode", "isBlank", true, "a blank node"},
                                   NodeKind{"Literal", "isLiteral", true, "a literal"},
                                   NodeKind{"BlankNodeOrIRI", "isLiteral", false, "an IRI or a blank node"},
                                   NodeKind{"BlankNodeOrLiteral", "isIRI", false, "a literal or a blank node"},
                                   NodeKind{"IRIOrLiteral", "isBlank", false, "an IRI or a literal"}};

Condition calling(std::string_view function, const std::string& arguments) {
  return Condition::call(fmt::format("{}({})", function, arguments));
}

std::string as_text(const std::string& term) {
  if (!is_literal(term)) refuse("text in quotes is expected");
  return split_term(term).text();
}

ValueTest has_kind(const std::string& value, const std::string& kind) {
  for (const NodeKind& known : node_kinds) {
    if (kind != sh(known.name)) continue;
    const Condition is = calling(known.function, value);
    return {known.wanted ? is : !is, fmt::format("is {}", known.words)};
  }
  refuse("a kind of node is expected, such as sh:IRI or sh:Literal");
}

ValueTest has_datatype(const std::string& value, const std::string& datatype, Spelling& spelling) {
  const std::string name = spelling.iri(datatype);
  const std::string_view iri = split_term(datatype).body;
  const bool may_be_ill_formed = iri.starts_with(xsd_namespace) && iri.substr(xsd_namespace.size()) != "string";
  return {Condition::all({calling("isLiteral", value),
                          Condition::test(fmt::format("DATATYPE({}) = {}", value, name),
                                          fmt::format("DATATYPE({}) != {}", value, name)),
                          may_be_ill_formed ? calling("<urn:limno:wellFormed>", value) : Condition()}),
          "is a valid " + name};
}

ValueTest has_length(const std::string& value, std::uint64_t length, bool least) {
  const auto compared = [&](std::string_view by) { return fmt::format("STRLEN(STR({})) {} {}", value, by, length); };
  return {Condition::all({!calling("isBlank", value),
                          Condition::test(compared(least ? ">=" : "<="), compared(least ? "<" : ">"))}),
          fmt::format("has at {} {}", least ? "least" : "most", counted(length, "character"))};
}

ValueTest matches(const std::string& value, const Triple& clause, const ShapesGraph& graph, Spelling& spelling) {
  const std::string pattern = as_text(clause.object);
  const std::string flags_term = graph.only_object(clause.subject, "flags");
  const std::string flags = flags_term.empty() ? "" : as_text(flags_term);
  sparql::Re2Pattern translated = sparql::translate_pattern(pattern, flags);
  if (translated.problem.empty()) translated.problem = RE2(translated.text, RE2::Quiet).error();
  if (!translated.problem.empty()) refuse("RE2 cannot run the pattern: " + translated.problem);
  std::string arguments = fmt::format("STR({}), {}", value, spelling.literal(literal_term(pattern)));
  if (!flags.empty()) arguments += ", " + spelling.literal(literal_term(flags));
  return {Condition::all({!calling("isBlank", value), calling("REGEX", arguments)}), "matches " + pattern};
}

ValueTest has_language(const std::string& value, const std::vector<std::string>& ranges, Spelling& spelling) {
  std::vector<Condition> choices;
  for (const std::string& range : ranges) {
    choices.push_back(
        calling("langMatches", fmt::format("LANG({}), {}", value, spelling.literal(literal_term(as_text(range))))));
  }
  return {Condition::all({calling("isLiteral", value), Condition::any(std::move(choices))}),
          "is in the language " + listed(ranges, "or", spelling)};
}

// IN would compare values, and 1 is not the term 1.0.
ValueTest is_among(const std::string& value, const std::vector<std::string>& members, Spelling& spelling) {
  if (members.empty()) return {Condition::constant(false), "is in the empty list"};
  std::vector<std::string> terms;
  for (const std::string& member : members) terms.push_back(spelling.term(member));
  return {Condition::exists(fmt::format("VALUES {} {{ {} }}\n", value, wrapped(terms, ""))),
          "is " + listed(members, "or", spelling)};
}

}  // namespace

std::optional<ValueTest> value_test(const Triple& clause, const std::string& variable, const ShapesGraph& graph,
                                    Spelling& spelling) {
  const std::string_view keyword = clause.keyword();
  const std::string& argument = clause.object;
  if (keyword == "class") {
    return ValueTest{Condition::exists(instances(variable, argument, spelling)),
                     "is an instance of " + spelling.shown(argument)};
  }
  if (keyword == "datatype") return has_datatype(variable, argument, spelling);
  if (keyword == "nodeKind") return has_kind(variable, argument);
  if (keyword == "minLength") return has_length(variable, as_count(argument), true);
  if (keyword == "maxLength") return has_length(variable, as_count(argument), false);
  if (keyword == "pattern") return matches(variable, clause, graph, spelling);
  if (keyword == "languageIn") return has_language(variable, graph.list(argument), spelling);
  if (keyword == "in") return is_among(variable, graph.list(argument), spelling);
  for (const Bound& bound : bounds) {
    if (keyword != bound.keyword) continue;
    // A value that cannot be compared is a violation.
    return ValueTest{
        calling("COALESCE", fmt::format("{} {} {}, false", variable, bound.symbol, spelling.literal(argument))),
        fmt::format("is {} {}", bound.words, spelling.shown(argument))};
  }
  return std::nullopt;
}

std::string instances(const std::string& variable, const std::string& type, Spelling& spelling) {
  const std::string name = spelling.iri(type);
  return fmt::format("{} a/{}* {} .\n", variable, spelling.iri(rdfs("subClassOf")), name);
}

std::uint64_t as_count(const std::string& term) {
  static const RE2 whole_number(
      R"re("\+?(\d{1,18})"\^\^<http://www\.w3\.org/2001/XMLSchema#(?:\w*[iI]nteger|\w*[iI]nt|\w*[lL]ong|\w*[sS]hort)>)re");
  std::uint64_t count = 0;
  if (!RE2::FullMatch(term, whole_number, &count))
    refuse("a whole number that is not negative is expected, with no quotes");
  return count;
}

bool is_switched_on(const std::string& term) {
  if (term == xsd_term("true", "boolean")) return true;
  if (term.empty() || term == xsd_term("false", "boolean") || term == xsd_term("0", "boolean")) return false;
  refuse("true or false is expected, written so and with no quotes");
}

std::string listed(const std::vector<std::string>& terms, std::string_view conjunction, const Spelling& spelling) {
  constexpr std::size_t most = 6;
  const std::size_t named = terms.size() > most ? most - 1 : terms.size();
  std::string text;
  for (std::size_t i = 0; i < named; ++i) {
    if (i > 0) text += i + 1 == terms.size() ? fmt::format(" {} ", conjunction) : ", ";
    text += spelling.shown(terms[i]);
  }
  return named == terms.size() ? text : fmt::format("{} {} {} others", text, conjunction, terms.size() - named);
}

}  // namespace limno::importer::shacl
