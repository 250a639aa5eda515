#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/rdf/iri.h"
#include "rules/sparql/parser.h"
#include "table/term.h"

namespace limno::sparql {

bool Parser::at_constant() const {
  return at_iri() || in_.at(TokenKind::string) || in_.at(TokenKind::number) || in_.at("true") || in_.at("false");
}

void Parser::refuse_quoted_triple() const {
  if (in_.at("<<") || in_.at("{|")) {
    refuse("RDF-star's quoted triples and annotations", "match the triple's reification, or its named graph");
  }
}

std::string Parser::iri() {
  if (!at_iri()) in_.expected("an IRI");
  const SourceRange where = in_.here();
  const Token token = in_.take();
  if (token.kind == TokenKind::iri) return base_.empty() ? token.text : rdf::resolve_iri(base_, token.text);
  const auto known = std::ranges::find(prefixes_, token.key, &Prefix::name);
  if (known != prefixes_.end()) return known->iri + token.text;

  std::vector<std::string> names;
  for (const Prefix& prefix : prefixes_) names.push_back(prefix.name);
  std::string hint = suggest_nearest(token.key, names);
  hint += fmt::format("{}declare it: prefix {}: <IRI>", hint.empty() ? "" : " If not, ", token.key);
  if (token.text.empty() && in_.at("/")) hint = "a whole IRI goes in angle brackets";
  throw Error({.code = "unknown-prefix",
               .where = where,
               .message = fmt::format("the prefix '{}:' is not declared", token.key),
               .hint = std::move(hint)});
}

std::string Parser::constant() {
  if (at_iri()) return iri_term(iri());
  const Token token = in_.take();
  if (token.kind == TokenKind::number) return xsd_term(token.text, token.key);
  if (token.kind == TokenKind::word) return xsd_term(token.key, "boolean");
  if (in_.at(TokenKind::language)) return literal_term(token.text, {}, in_.take().text);
  return in_.accept("^^") ? literal_term(token.text, iri()) : literal_term(token.text);
}

Node Parser::variable() {
  if (!in_.at(TokenKind::variable)) in_.expected("a variable", "a variable starts with ?, as in ?name");
  const SourceRange where = in_.here();
  return {.is_variable = true, .text = in_.take().text, .where = where};
}

Node Parser::blank_node() {
  const SourceRange where = in_.here();
  std::string name = "_:" + in_.take().text;
  if (labels_.emplace(name, basic_pattern_).first->second != basic_pattern_) {
    throw Error({.code = "duplicate-name",
                 .where = where,
                 .message = fmt::format("the blank node {} belongs to an earlier group of triple patterns", name),
                 .hint = "use a variable to join them"});
  }
  return {.is_variable = true, .text = std::move(name), .where = where};
}

// No label can have its name.
Node Parser::fresh_node(const SourceRange& where) {
  return {.is_variable = true, .text = fmt::format("_:[{}]", ++fresh_nodes_), .where = where};
}

Values Parser::values() {
  Values values;
  const bool bracketed = in_.accept("(");
  while (bracketed ? !in_.accept(")") : values.variables.empty()) {
    count_pattern();
    Node next = variable();
    if (std::ranges::count(values.variables, next.text, &Node::text) > 0) {
      throw Error({.code = "duplicate-name",
                   .where = next.where,
                   .message = fmt::format("VALUES lists ?{} twice", next.text),
                   .hint = "remove one"});
    }
    values.variables.push_back(std::move(next));
  }
  const auto value = [&]() -> std::optional<std::string> {
    if (in_.accept("undef")) return std::nullopt;
    refuse_quoted_triple();
    if (!at_constant()) in_.expected("an IRI, a literal or UNDEF", in_.at(",") ? "no commas stand between values" : "");
    return constant();
  };
  in_.expect("{");
  while (!in_.accept("}")) {
    const SourceRange first = in_.here();
    auto& row = values.rows.emplace_back();
    if (bracketed) in_.expect("(", "each row of values goes in parentheses, as the variables do");
    while (bracketed ? !in_.accept(")") : row.empty()) row.push_back(value());
    if (row.size() == values.variables.size()) continue;
    throw Error({.code = "column-count",
                 .where = in_.since(first),
                 .message = fmt::format("this row has {} for {}", counted(row.size(), "value"),
                                        counted(values.variables.size(), "variable")),
                 .hint = "write UNDEF for a value that is left open"});
  }
  return values;
}

}  // namespace limno::sparql
