#include "rules/sparql/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "rules/sparql/parser.h"
#include "table/term.h"

namespace limno::sparql {

Parser::Parser(std::string_view text, const SourceRange& where, const Prologue& prologue)
    : in_(text, where), base_(prologue.base), prefixes_(prologue.prefixes) {
  prefixes_.push_back({"rdf", std::string(rdf_namespace)});
  prefixes_.push_back({"rdfs", std::string(rdfs_namespace)});
  prefixes_.push_back({"owl", std::string(owl_namespace)});
  prefixes_.push_back({"xsd", std::string(xsd_namespace)});
}

Parser::Level::Level(Parser& parser) : parser_(parser) {
  parser.check_depth(1);
  ++parser.depth_;
}

void Parser::check_depth(std::size_t more) const {
  if (depth_ + more <= max_depth) return;
  throw Error({.code = "limit",
               .where = in_.here(),
               .message = fmt::format("the query is nested more than {} deep", max_depth),
               .hint = "name some of its parts with BIND, or split it into several"});
}

void Parser::count_pattern() {
  if (++patterns_ <= max_patterns) return;
  throw Error({.code = "limit",
               .where = in_.here(),
               .message = fmt::format("the query has more than {} patterns and steps of paths", max_patterns),
               .hint = "list constants with VALUES, or split it into several"});
}

void Parser::refuse(std::string_view what, std::string hint) const {
  throw Error({.code = "unsupported",
               .where = in_.here(),
               .message = fmt::format("Limno does not support {}", what),
               .hint = std::move(hint)});
}

Query Parser::query() {
  prologue();
  if (in_.at("ask")) refuse("ASK queries", "write SELECT * WHERE { … } LIMIT 1");
  if (in_.at("construct")) refuse("CONSTRUCT queries", "SELECT the subject, predicate and object");
  if (in_.at("describe")) refuse("DESCRIBE queries", "write SELECT ?p ?o WHERE { <IRI> ?p ?o }");
  for (const char* word : {"insert", "delete", "load", "clear", "create", "drop", "copy", "move", "add", "with"}) {
    if (!in_.at(word)) continue;
    refuse(fmt::format("updates such as {}", in_.peek().text), "inputs are never changed; SELECT what would be");
  }
  Query query{.select = select(), .base = base_, .prefixes = prefixes_};
  if (!in_.at(TokenKind::end)) {
    in_.expected("the end of the query",
                 "GROUP BY, HAVING, ORDER BY, LIMIT and VALUES may follow WHERE, in that order");
  }
  return query;
}

void Parser::prologue() {
  const auto full_iri = [&] {
    if (!in_.at(TokenKind::iri)) in_.expected("an IRI in angle brackets");
    return iri();
  };
  while (in_.at("base") || in_.at("prefix")) {
    if (in_.take().key == "base") {
      base_ = full_iri();
      continue;
    }
    if (!in_.at(TokenKind::prefixed) || !in_.peek().text.empty()) {
      in_.expected("a name and a colon", "write PREFIX ex: <http://example.org/>");
    }
    const std::string name = in_.take().key;
    Prefix prefix{name, full_iri()};
    prefixes_.insert(prefixes_.begin(), std::move(prefix));
  }
}

Select Parser::select() {
  const SourceRange first = in_.here();
  if (!in_.accept("select")) in_.expected("SELECT", "a query has the form SELECT ?s ?o WHERE { ?s ?p ?o }");
  const bool outer = std::exchange(aggregates_allowed_, true);
  Select select;
  select.distinct = in_.accept("distinct");
  select.reduced = !select.distinct && in_.accept("reduced");
  outputs(select);
  if (in_.at("from")) refuse("FROM", "the data is that of the source; choose a named graph with GRAPH <IRI> { … }");
  if (!in_.accept("where") && !in_.at("{")) {
    in_.expected("WHERE", in_.at(",") ? "no commas stand between the selected variables" : "");
  }
  select.pattern = group();
  modifiers(select);
  if (in_.accept("values")) select.values = values();
  aggregates_allowed_ = outer;
  select.where = in_.since(first);
  settle_scope(select);
  return select;
}

void Parser::outputs(Select& select) {
  select.star = in_.accept("*");
  if (select.star) return;
  while (in_.at(TokenKind::variable) || in_.at("(")) {
    count_pattern();
    Select::Output& output = select.outputs.emplace_back();
    if (in_.accept("(")) {
      output.value = expression();
      in_.expect("as", "a computed column needs a name, as in (?a + 1 AS ?b)");
    }
    output.variable = variable();
    if (output.value) in_.expect(")");
  }
  if (select.outputs.empty() || at_constraint()) {
    in_.expected("a variable", "an expression goes in parentheses with a name, as in (COUNT(*) AS ?n)");
  }
}

void Parser::modifiers(Select& select) {
  const auto at_key = [&] { return in_.at(TokenKind::variable) || at_constraint(); };
  if (in_.accept("group")) {
    in_.expect("by");
    aggregates_allowed_ = false;
    while (select.group_by.empty() || at_key()) select.group_by.push_back(group_key());
    aggregates_allowed_ = true;
  }
  if (in_.accept("having")) {
    while (select.having.empty() || at_constraint()) select.having.push_back(constraint());
  }
  if (in_.accept("order")) {
    in_.expect("by");
    while (select.order_by.empty() || at_key() || in_.at("asc") || in_.at("desc")) {
      select.order_by.push_back(order_key());
    }
  }
  if (in_.accept("limit")) select.limit = row_count();
  if (in_.accept("offset")) select.offset = row_count();
  if (!select.limit && in_.accept("limit")) select.limit = row_count();
}

Select::GroupKey Parser::group_key() {
  count_pattern();
  if (in_.at(TokenKind::variable)) return {.value = primary()};
  if (!in_.accept("(")) return {.value = constraint()};
  Select::GroupKey key{.value = expression()};
  if (in_.accept("as")) key.variable = variable();
  in_.expect(")");
  return key;
}

Select::OrderKey Parser::order_key() {
  count_pattern();
  if (in_.at(TokenKind::variable)) return {.value = primary()};
  if (!in_.at("asc") && !in_.at("desc")) return {.value = constraint()};
  const bool descending = in_.take().key == "desc";
  if (!in_.at("(")) in_.expected("'('", "the direction comes first, as in ORDER BY DESC(?x)");
  return {.value = bracketed(), .descending = descending};
}

std::uint64_t Parser::row_count() {
  const Token& token = in_.peek();
  if (!in_.at(TokenKind::number) || token.text.find_first_not_of("0123456789") != std::string::npos) {
    in_.expected("a whole number");
  }
  // More rows than any table has, and still safe to add to another count.
  constexpr std::uint64_t all = std::numeric_limits<std::int64_t>::max();
  std::uint64_t count = all;
  std::from_chars(token.text.data(), token.text.data() + token.text.size(), count);
  in_.take();
  return std::min(count, all);
}

Query parse_query(SourceText text, const Prologue& prologue) {
  const auto file = std::make_shared<const SourceText>(std::move(text));
  return parse_query(file->text, {file, 0, static_cast<std::uint32_t>(file->text.size())}, prologue);
}

Query parse_query(std::string_view text, const SourceRange& where, const Prologue& prologue) {
  return Parser(text, where, prologue).query();
}

}  // namespace limno::sparql
