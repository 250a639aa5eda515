#include "rules/parser/cursor.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/vocabulary.h"

namespace limno::parser {
namespace {

std::string describe(const Token& token) {
  if (token.kind == TokenKind::end) return "the end of the text";
  if (token.kind == TokenKind::query) return "'{'";
  if (token.kind == TokenKind::iri) return "an IRI";
  return token.kind == TokenKind::text ? "quoted text" : fmt::format("'{}'", token.text);
}

}  // namespace

Cursor::Cursor(SourceText source) : tokens_(tokenize(source.text)) {
  source.text = with_passwords_hidden(std::move(source.text));
  source_ = std::make_shared<const SourceText>(std::move(source));
}

const Token& Cursor::peek(std::size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

const Token& Cursor::take() {
  const Token& token = peek();
  if (token.kind != TokenKind::end) ++next_;
  return token;
}

bool Cursor::at(std::string_view key, std::size_t ahead) const {
  return peek(ahead).key == key && !at(TokenKind::invalid, ahead);
}

bool Cursor::accept(std::string_view key) {
  if (!at(key)) return false;
  ++next_;
  return true;
}

void Cursor::expect(std::string_view key, std::string hint) {
  if (!accept(key)) expected(fmt::format("'{}'", key), std::move(hint));
}

syntax::Name Cursor::expect_name(std::string_view what) {
  if (!at(TokenKind::word) || at_statement()) expected(what);
  const Token& token = take();
  if (is_statement_word(token.key)) {
    throw Error({.code = "reserved-word",
                 .where = range_of(token),
                 .message = fmt::format("'{}' begins a statement, so it cannot be {}", token.text, what),
                 .hint = "choose another name"});
  }
  return {token.text, range_of(token)};
}

syntax::Name Cursor::expect_text(std::string_view what) {
  if (!at(TokenKind::text)) expected(fmt::format("{} in quotes", what));
  const Token& token = take();
  return {token.text, range_of(token)};
}

syntax::Name Cursor::expect_column() {
  const bool named = at(TokenKind::word) || at(TokenKind::text) || at(TokenKind::number);
  if (!named || (peek().starts_line && at_statement())) expected("a column");
  const Token& token = take();
  return {token.text, range_of(token)};
}

Kind Cursor::expect_kind() {
  if (const auto kind = kind_named(peek().text); kind && at(TokenKind::word)) {
    take();
    return *kind;
  }
  expected("a type", "the types are text, integer, decimal, float, boolean, date, time and timestamp");
}

syntax::Names Cursor::expect_columns() {
  if (!accept("(")) return {expect_column()};
  syntax::Names names{expect_column()};
  while (accept(",")) names.push_back(expect_column());
  if (!accept(")")) expected("',' or ')'", "a column name with spaces or signs goes in quotes");
  return names;
}

std::vector<syntax::ColumnDeclaration> Cursor::expect_declarations() {
  expect("(");
  std::vector<syntax::ColumnDeclaration> columns;
  while (columns.empty() || accept(",")) {
    syntax::ColumnDeclaration& column = columns.emplace_back();
    column.name = expect_column();
    if (!accept(":")) continue;
    column.kind = expect_kind();
    if (is_temporal(*column.kind) && at(TokenKind::text)) column.format = take().text;
  }
  if (!accept(")")) expected("',' or ')'", "a type follows a colon, and a name with spaces or signs goes in quotes");
  return columns;
}

bool Cursor::at_statement() const {
  if (at(TokenKind::end)) return true;
  if (!at(TokenKind::word) || !is_statement_word(peek().key)) return false;
  if (at("include")) return at(TokenKind::text, 1);
  if (!at(TokenKind::word, 1)) return false;
  // What follows a column is an operator or another keyword; what follows a statement's first word is a new name.
  if (at(":", 2) || at("=", 2)) return true;
  return !is_expression_word(peek(1).key) && !is_statement_word(peek(1).key) && !at("matches", 1) && !at("end", 1);
}

std::string Cursor::misspelt_statement() const {
  if (!peek().starts_line || !at(TokenKind::word) || !(at(TokenKind::word, 1) || at(TokenKind::text, 1))) return "";
  const std::vector<std::string> words = {"rule", "source", "view", "model", "include", "prefix", "target", "map"};
  return suggest_nearest(peek().text, words);
}

void Cursor::skip_to_statement() {
  for (; !at(TokenKind::end); take()) {
    if (next_ > 0 && tokens_[next_ - 1].key == "." && !peek().starts_line) continue;
    if (at_statement() || (peek().starts_line && is_statement_word(peek().key)) || !misspelt_statement().empty())
      return;
  }
}

SourceRange Cursor::since(std::uint32_t begin) const {
  return {source_, begin, next_ > 0 ? std::max(begin, tokens_[next_ - 1].end) : begin};
}

void Cursor::expected(std::string_view what, std::string hint) const {
  const Token& token = peek();
  if (token.kind == TokenKind::invalid) {
    throw Error({.code = "syntax", .where = here(), .message = token.text, .hint = token.key});
  }
  // The mistake is at the end of this statement, not in the next one.
  if (next_ > 0 && at_statement()) {
    const Token& last = tokens_[next_ - 1];
    throw Error({.code = "syntax",
                 .where = range_of(last),
                 .message = fmt::format("expected {} after {}", what, describe(last)),
                 .hint = std::move(hint)});
  }
  throw Error({.code = "syntax",
               .where = here(),
               .message = fmt::format("expected {}, found {}", what, describe(token)),
               .hint = std::move(hint)});
}

}  // namespace limno::parser
