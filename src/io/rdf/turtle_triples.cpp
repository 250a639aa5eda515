#include "io/rdf/turtle_triples.h"

#include <fmt/format.h>

#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"
#include "table/term.h"

namespace limno::rdf {

using Held = TurtleTriples::Held;

void TurtleTriples::commit(std::string_view graph_name) {
  for (const Triple& triple : triples_) {
    graph_.add((*this)[triple.subject], (*this)[triple.predicate], (*this)[triple.object], triple.line, graph_name);
  }
  discard();
}

void TurtleTriples::discard() {
  terms_.clear();
  triples_.clear();
  depth_ = 0;
}

Held TurtleTriples::hold(std::string_view term) {
  terms_ += term;
  return held_since(terms_.size() - term.size());
}

Held TurtleTriples::hold_rdf(std::string_view name) {
  const std::size_t start = terms_.size();
  terms_.append(1, '<').append(rdf_namespace).append(name).append(1, '>');
  return held_since(start);
}

std::string_view TurtleTriples::keyword() {
  lexer_.peek();
  const std::string_view rest = lexer_.rest();
  const std::size_t size = prefix_length(rest);
  return rest.substr(size).starts_with(':') ? "" : rest.substr(0, size);
}

void TurtleTriples::read_prefix() {
  lexer_.peek();
  std::string name(lexer_.rest().substr(0, prefix_length(lexer_.rest())));
  if (!lexer_.rest().substr(name.size()).starts_with(':')) {
    throw lexer_.unexpected("a prefix and its colon", "write it as in @prefix ex: <http://example.org/> .");
  }
  lexer_.advance(name.size() + 1);
  const std::string iri = read_resolved_iri();
  if (prefixes_.insert_or_assign(name, iri).second) graph_.declare_prefix(std::move(name), iri);
}

std::string TurtleTriples::read_resolved_iri() {
  if (lexer_.peek() != '<') throw lexer_.unexpected("an IRI", "write it as in <http://example.org/>");
  return resolve_iri(base_, lexer_.read_iri());
}

// Appends it without brackets. False if the next token is neither an IRI nor a prefixed name.
bool TurtleTriples::read_iri(std::string& out) {
  if (lexer_.peek() == '<') {
    const std::string_view iri = lexer_.read_iri();
    is_absolute_iri(iri) ? out += iri : out += resolve_iri(base_, iri);
    return true;
  }
  const std::string_view rest = lexer_.rest();
  const std::string name(rest.substr(0, prefix_length(rest)));
  if (!rest.substr(name.size()).starts_with(':')) return false;
  const auto prefix = prefixes_.find(name);
  if (prefix == prefixes_.end()) {
    throw lexer_.error(fmt::format("the prefix '{0}:' is not declared; add @prefix {0}: <…> . before it", name));
  }
  out += prefix->second;
  lexer_.advance(name.size() + 1 + read_local_name(rest.substr(name.size() + 1), out));
  return true;
}

Held TurtleTriples::read_named_node(std::string_view wanted) {
  const std::size_t start = terms_.size();
  if (lexer_.peek() == '_') {
    lexer_.read_blank(graph_, terms_);
  } else {
    terms_ += '<';
    if (!read_iri(terms_)) throw lexer_.unexpected(wanted, R"(write an IRI as <…> or prefix:name, and text as "…")");
    terms_ += '>';
  }
  return held_since(start);
}

// Nothing is held if the next token starts no literal.
Held TurtleTriples::read_literal() {
  const std::size_t start = terms_.size();
  const auto read_bare = [&](std::size_t size, std::string_view type) {
    append_literal(terms_, lexer_.rest().substr(0, size), datatype_.assign(xsd_namespace).append(type));
    lexer_.advance(size);
  };
  if (const int first = lexer_.peek(); first == '"' || first == '\'') {
    text_.clear();
    datatype_.clear();
    lexer_.read_string(text_);
    const std::string_view language = lexer_.peek() == '@' ? lexer_.read_language() : "";
    if (language.empty() && lexer_.rest().starts_with("^^")) {
      lexer_.advance(2);
      if (!read_iri(datatype_)) throw lexer_.unexpected("a datatype", "write it as <…> or prefix:name");
    }
    append_literal(terms_, text_, datatype_, language);
  } else if (const NumberToken number = scan_number(lexer_.rest()); number.size > 0) {
    read_bare(number.size, number.type);
  } else if (first == 't' || first == 'f') {
    if (const std::string_view word = keyword(); word == "true" || word == "false") read_bare(word.size(), "boolean");
  }
  return held_since(start);
}

TurtleTriples::Subject TurtleTriples::read_subject() {
  if (lexer_.take('[')) {
    const Held node = hold(graph_.fresh_blank());
    const bool is_bare = !read_properties(node);
    return {node, is_bare, is_bare};
  }
  if (!lexer_.take('(')) return {read_named_node("a subject")};
  if (lexer_.take(')')) return {hold_rdf("nil"), false};
  const Held head = hold(graph_.fresh_blank());
  read_members(head);
  return {head, false};
}

void TurtleTriples::read_predicates(const Subject& subject) {
  if (subject.needs_predicates || (lexer_.peek() != '.' && lexer_.peek() != '}')) read_predicate_list(subject.term);
}

void TurtleTriples::read_predicate_list(Held subject) {
  for (;;) {
    Held predicate;
    if (lexer_.peek() == 'a' && keyword() == "a") {
      lexer_.advance(1);
      predicate = hold(rdf_type_term);
    } else if (lexer_.peek() == '_') {
      throw lexer_.unexpected("a predicate", "it must be an IRI");
    } else {
      predicate = read_named_node("a predicate");
    }
    do {
      read_object(subject, predicate);
    } while (lexer_.take(','));
    if (lexer_.peek() != ';') return;
    while (lexer_.peek() == ';') lexer_.advance(1);
    if (const int next = lexer_.peek(); next == '.' || next == ']' || next == '}' || next == Lexer::end) return;
  }
}

// A triple comes before those of the nodes inside its object, as in the file.
void TurtleTriples::read_object(Held subject, Held predicate) {
  lexer_.peek();
  const std::uint64_t line = lexer_.line();
  const auto add = [&](Held object) {
    triples_.push_back({subject, predicate, object, line});
    return object;
  };
  if (lexer_.take('[')) {
    read_properties(add(hold(graph_.fresh_blank())));
  } else if (!lexer_.take('(')) {
    const Held literal = read_literal();
    add(literal.size > 0 ? literal : read_named_node("an object"));
  } else if (lexer_.take(')')) {
    add(hold_rdf("nil"));
  } else {
    read_members(add(hold(graph_.fresh_blank())));
  }
}

// What follows '['. False if that is only ']'.
bool TurtleTriples::read_properties(Held node) {
  if (lexer_.take(']')) return false;
  descend();
  read_predicate_list(node);
  if (!lexer_.take(']')) throw lexer_.unexpected("';', ',' or ']'", "add the one that is missing");
  --depth_;
  return true;
}

// What follows the '(' of a list that is not empty.
void TurtleTriples::read_members(Held head) {
  descend();
  const Held first = hold_rdf("first");
  const Held rest = hold_rdf("rest");
  for (bool ended = false; !ended;) {
    read_object(head, first);
    ended = lexer_.take(')');
    const Held next = ended ? hold_rdf("nil") : hold(graph_.fresh_blank());
    triples_.push_back({head, rest, next, lexer_.line()});
    head = next;
  }
  --depth_;
}

void TurtleTriples::descend() {
  if (++depth_ <= max_turtle_depth) return;
  throw Error({.code = "limit",
               .message = fmt::format("{}:{}: brackets are nested more than {} deep, which is the limit", file_,
                                      lexer_.line(), with_commas(max_turtle_depth)),
               .hint = "give the inner blank nodes labels, or write the file as N-Triples"});
}

}  // namespace limno::rdf
