#include "rules/edit/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "rules/parser/statements.h"
#include "rules/vocabulary.h"

namespace limno::editing {
namespace {

using parser::Cursor;
using parser::Token;
using parser::TokenKind;

bool at_first_word(const Cursor& in) { return in.at(TokenKind::word) && is_statement_word(in.peek().key); }

void set_name(Statement& statement, const syntax::Name& name) {
  statement.name = name.text;
  statement.name_where = name.where;
}

// Only the statement's own parser can tell a column that is called `source` from the next statement.
template <typename Parsed>
Parsed read_body(Cursor& in, void (*parse)(Cursor&, Parsed&), Statement& statement, Outline& outline) {
  Parsed parsed{.name = in.expect_name("the name of a " + statement.kind)};
  set_name(statement, parsed.name);
  parse(in, parsed);
  outline.mistakes.insert(outline.mistakes.end(), parsed.mistakes.begin(), parsed.mistakes.end());
  if constexpr (requires { syntax::relations_named(parsed); }) {
    for (const syntax::Name& name : syntax::relations_named(parsed)) {
      if (std::ranges::count(statement.reads, name.text) == 0) statement.reads.push_back(name.text);
    }
  }
  return parsed;
}

void read_prefix(Cursor& in, Statement& statement) {
  if (!in.at(TokenKind::word)) in.expected("a name", "write prefix ex: <http://example.org/>");
  set_name(statement, {in.peek().text, in.here()});
  in.take();
  in.expect(":");
  if (!in.at(TokenKind::iri)) in.expected("an IRI in angle brackets");
  statement.value = in.take().text;
}

void read_statement(Cursor& in, Statement& statement, Outline& outline) {
  if (!at_first_word(in)) {
    const std::string hint = in.misspelt_statement();
    const Token& stray = in.take();
    const bool is_invalid = stray.kind == TokenKind::invalid;
    throw Error({.code = "syntax",
                 .where = in.range_of(stray),
                 .message = is_invalid ? stray.text : fmt::format("no statement starts with '{}'", stray.text),
                 .hint = hint.empty() ? "start with rule, source, view or prefix" : hint});
  }
  statement.kind = in.take().key;
  if (statement.kind == "include") {
    set_name(statement, in.expect_text("a path"));
  } else if (statement.kind == "prefix") {
    read_prefix(in, statement);
  } else if (statement.is_source()) {
    const auto parse = statement.kind == "source" ? parser::parse_source : parser::parse_target;
    statement.value = read_body(in, parse, statement, outline).spec.location;
  } else if (statement.kind == "model") {
    read_body(in, parser::parse_model, statement, outline);
  } else if (statement.kind == "view") {
    read_body(in, parser::parse_view, statement, outline);
  } else if (statement.kind == "rule") {
    read_body(in, parser::parse_rule, statement, outline);
  } else {
    read_body(in, parser::parse_map, statement, outline);
  }
  if (!in.at(TokenKind::end) && !at_first_word(in) && in.misspelt_statement().empty()) {
    in.expected("',' or the next statement");
  }
}

std::string joined(std::span<const Token> tokens) {
  std::string form;
  for (const Token& token : tokens) {
    form += fmt::format("{}:{}:{}", static_cast<int>(token.kind), token.text.size(), token.text);
  }
  return form;
}

}  // namespace

Outline outline_of(SourceText text) {
  Outline outline;
  for (Cursor in(std::move(text)); !in.at(TokenKind::end);) {
    const std::uint32_t begin = in.peek().begin;
    Statement statement;
    try {
      read_statement(in, statement, outline);
    } catch (const Error& error) {
      outline.mistakes.push_back(error.diagnostic());
      in.skip_to_statement();
    }
    statement.where = in.since(begin);
    if (statement.name_where.file) outline.statements.push_back(std::move(statement));
  }
  return outline;
}

WrittenOptions written_options(std::string_view statement) {
  const std::vector<Token> tokens = parser::tokenize(statement);
  WrittenOptions options;
  std::size_t value_begin = 0;
  int depth = 0;
  for (std::size_t at = 2; at + 1 < tokens.size(); ++at) {
    const std::string& key = tokens[at].key;
    const bool separates = depth == 0 && key == (options.values.empty() ? "with" : ",");
    if (separates && at + 3 < tokens.size() && tokens[at + 2].key == "=") {
      if (options.values.empty()) options.all = statement.substr(tokens[at + 1].begin);
      options.values.emplace_back(tokens[at + 1].key, "");
      at += 2;
      value_begin = tokens[at + 1].begin;
      continue;
    }
    depth += static_cast<int>(key == "(") - static_cast<int>(key == ")");
    if (options.values.empty()) continue;
    options.values.back().second = statement.substr(value_begin, tokens[at].end - value_begin);
  }
  return options;
}

std::string canonical_form(std::string_view statement) { return joined(parser::tokenize(statement)); }

std::string canonical_body(std::string_view rule) {
  const std::vector<Token> tokens = parser::tokenize(rule);
  return joined({std::ranges::find(tokens, ":", &Token::key), tokens.end()});
}

}  // namespace limno::editing
