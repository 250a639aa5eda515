#include <fmt/format.h>

#include <utility>

#include "rules/sparql/parser.h"
#include "table/term.h"

namespace limno::sparql {
namespace {

Node rdf_node(std::string_view name, const SourceRange& where) {
  return {.text = fmt::format("<{}{}>", rdf_namespace, name), .where = where};
}

Path around(Path::Kind kind, Path part, SourceRange where) {
  Path path{.kind = kind, .where = std::move(where)};
  path.parts.push_back(std::move(part));
  return path;
}

std::string misplaced_word_hint(const Token& token) {
  if (token.kind != TokenKind::word) return "";
  const std::vector<std::string> words = {"FILTER", "OPTIONAL", "UNION", "MINUS", "GRAPH", "BIND", "VALUES"};
  if (token.key == "select") return "a subquery goes in braces of its own";
  if (token.key == "union") return "UNION stands between two groups in braces";
  if (token.key == "not" || token.key == "exists") return "write FILTER before it";
  if (token.key == "group" || token.key == "order" || token.key == "limit") return "it goes after the closing brace";
  const std::string nearest = suggest_nearest(token.text, words);
  return nearest.empty() ? "a variable starts with ?, and a name with its prefix and a colon" : nearest;
}

}  // namespace

Group Parser::group() {
  const Level level(*this);
  const SourceRange first = in_.here();
  in_.expect("{");
  const bool outer_aggregates = std::exchange(aggregates_allowed_, false);
  const std::size_t outer_pattern = std::exchange(basic_pattern_, ++basic_patterns_);
  Group group;
  if (in_.at("select")) {
    const auto inner = std::make_shared<const Select>(select());
    group.elements.push_back({.kind = Element::Kind::select, .select = inner, .where = inner->where});
    if (!in_.at("}")) in_.expected("'}'", "a subquery goes in braces of its own");
  }
  while (!in_.accept("}")) {
    const SourceRange start = in_.here();
    Element next = element();
    next.where = in_.since(start);
    if (next.kind == Element::Kind::bind) require_unbound(next.node, variables_in_scope(group));
    if (next.kind != Element::Kind::triples) {
      if (next.kind != Element::Kind::filter) basic_pattern_ = ++basic_patterns_;
      in_.accept(".");
    }
    group.elements.push_back(std::move(next));
  }
  aggregates_allowed_ = outer_aggregates;
  basic_pattern_ = outer_pattern;
  group.where = in_.since(first);
  return group;
}

Element Parser::element() {
  using Kind = Element::Kind;
  Element element;
  if (at_triples()) {
    for (bool more = true; more; more = in_.accept(".") && at_triples()) {
      triples(element.triples);
      if (at_triples()) in_.expected("'.'", "a dot ends each triple pattern");
    }
    return element;
  }
  count_pattern();
  if (in_.at("{")) {
    for (bool more = true; more; more = in_.accept("union")) {
      if (!element.groups.empty()) count_pattern();
      element.groups.push_back(group());
    }
    element.kind = element.groups.size() == 1 ? Kind::group : Kind::alternatives;
  } else if (in_.at("optional") || in_.at("minus")) {
    element.kind = in_.take().key == "minus" ? Kind::minus : Kind::optional;
    element.groups.push_back(group());
  } else if (in_.accept("graph")) {
    element.kind = Kind::graph;
    const SourceRange where = in_.here();
    element.node = at_iri() ? Node{.text = constant(), .where = where} : variable();
    element.groups.push_back(group());
  } else if (in_.accept("filter")) {
    element.kind = Kind::filter;
    element.expr = constraint();
  } else if (in_.accept("bind")) {
    element.kind = Kind::bind;
    in_.expect("(");
    element.expr = expression();
    in_.expect("as", "write BIND(?a + 1 AS ?b)");
    element.node = variable();
    in_.expect(")");
  } else if (in_.accept("values")) {
    element.kind = Kind::values;
    element.values = values();
  } else {
    if (in_.at("service")) refuse("SERVICE", "save the other endpoint's data to a file, and read that as a source");
    if (in_.at("lateral")) refuse("LATERAL", "join with a subquery that groups by the shared variables");
    refuse_quoted_triple();
    in_.expected("a pattern or '}'", misplaced_word_hint(in_.peek()));
  }
  return element;
}

bool Parser::at_triples() const {
  return in_.at(TokenKind::variable) || in_.at(TokenKind::blank) || at_constant() || in_.at("[") || in_.at("(");
}

bool Parser::at_verb() const {
  return in_.at(TokenKind::variable) || at_iri() || in_.at("a") || in_.at("^") || in_.at("!") || in_.at("(");
}

void Parser::triples(std::vector<Triple>& out) {
  const std::size_t before = out.size();
  const Node subject = node("a subject", out);
  // […] and (…) say something by themselves.
  if (out.size() == before || at_verb()) properties(subject, out);
}

void Parser::properties(const Node& subject, std::vector<Triple>& out) {
  for (bool more = true; more;) {
    Triple triple{.subject = subject};
    if (in_.at(TokenKind::variable)) {
      triple.predicate = variable();
    } else if (Path verb = path(); verb.kind == Path::Kind::link) {
      triple.predicate = {.text = std::move(verb.iri), .where = verb.where};
    } else {
      triple.path = std::move(verb);
    }
    for (bool objects = true; objects; objects = in_.accept(",")) {
      count_pattern();
      // It stands before what its object says of itself, so that variables keep the order in which they were written.
      const std::size_t place = out.size();
      out.push_back(triple);
      Node object = node("an object", out);
      out[place].object = std::move(object);
    }
    more = false;
    while (in_.accept(";")) more = at_verb();
  }
}

Node Parser::node(std::string_view what, std::vector<Triple>& out) {
  const SourceRange first = in_.here();
  if (in_.at(TokenKind::variable)) return variable();
  if (in_.at(TokenKind::blank)) return blank_node();
  if (at_constant()) return {.text = constant(), .where = in_.since(first)};
  const Level level(*this);
  if (in_.accept("(")) return collection(first, out);
  refuse_quoted_triple();
  if (in_.at("{")) refuse("counted paths such as p{2}", "write the steps out, as in p/p, or use p+ or p*");
  if (!in_.accept("[")) in_.expected(what, misplaced_word_hint(in_.peek()));
  Node blank = fresh_node(first);
  if (!in_.at("]")) properties(blank, out);
  in_.expect("]");
  return blank;
}

Node Parser::collection(const SourceRange& open, std::vector<Triple>& out) {
  const auto next_cell = [&] { return in_.accept(")") ? rdf_node("nil", open) : fresh_node(open); };
  Node head = next_cell();
  for (Node cell = head; cell.is_variable; cell = out.back().object) {
    count_pattern();
    Node item = node("a member of the list or ')'", out);
    out.push_back({.subject = cell, .predicate = rdf_node("first", open), .object = std::move(item)});
    out.push_back({.subject = cell, .predicate = rdf_node("rest", open), .object = next_cell()});
  }
  return head;
}

Path Parser::path() {
  const Level level(*this);
  const SourceRange first = in_.here();
  Path path = path_sequence();
  if (!in_.at("|")) return path;
  path = around(Path::Kind::alternative, std::move(path), first);
  while (in_.accept("|")) {
    count_pattern();
    path.parts.push_back(path_sequence());
  }
  path.where = in_.since(first);
  return path;
}

Path Parser::path_sequence() {
  const SourceRange first = in_.here();
  Path path = path_step();
  if (!in_.at("/")) return path;
  path = around(Path::Kind::sequence, std::move(path), first);
  while (in_.accept("/")) {
    count_pattern();
    path.parts.push_back(path_step());
  }
  path.where = in_.since(first);
  return path;
}

Path Parser::path_step() {
  const SourceRange first = in_.here();
  const bool inverse = in_.accept("^");
  Path path = path_primary();
  if (in_.at("?") || in_.at("*") || in_.at("+")) {
    const std::string sign = in_.take().key;
    const Path::Kind repeated = sign == "*" ? Path::Kind::zero_or_more : Path::Kind::one_or_more;
    path = around(sign == "?" ? Path::Kind::zero_or_one : repeated, std::move(path), in_.since(first));
  }
  if (inverse) path = around(Path::Kind::inverse, std::move(path), in_.since(first));
  return path;
}

Path Parser::path_primary() {
  const SourceRange first = in_.here();
  if (in_.accept("(")) {
    Path inner = path();
    in_.expect(")");
    return inner;
  }
  if (!in_.accept("!")) return path_link();
  Path negated{.kind = Path::Kind::negated};
  const bool bracketed = in_.accept("(");
  for (bool more = !bracketed || !in_.at(")"); more; more = bracketed && in_.accept("|")) {
    count_pattern();
    const bool inverse = in_.accept("^");
    Path link = path_link();
    if (inverse) link = around(Path::Kind::inverse, std::move(link), in_.since(first));
    negated.parts.push_back(std::move(link));
  }
  if (bracketed) in_.expect(")");
  negated.where = in_.since(first);
  return negated;
}

Path Parser::path_link() {
  const SourceRange where = in_.here();
  if (at_iri()) return {.iri = constant(), .where = where};
  // The one keyword whose letter case counts.
  if (!in_.at("a") || in_.peek().text != "a") {
    in_.expected("a predicate", in_.at(TokenKind::variable) ? "a path cannot hold a variable"
                                                            : "a predicate is a variable, a prefixed name, <IRI> or a");
  }
  in_.take();
  return {.iri = std::string(rdf_type_term), .where = where};
}

}  // namespace limno::sparql
