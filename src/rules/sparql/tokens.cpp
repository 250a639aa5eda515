#include "rules/sparql/tokens.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"

namespace limno::sparql {
namespace {

// The quotes that open the string at the start of `text`: one, or three.
std::string_view opening_quotes(std::string_view text) {
  return text.substr(0, text.starts_with(R"(""")") || text.starts_with("'''") ? 3 : 1);
}

// With its quotes; 0 if it is never closed.
std::size_t string_size(std::string_view text) {
  const std::string_view quotes = opening_quotes(text);
  for (std::size_t at = quotes.size(); at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text.substr(at).starts_with(quotes)) return at + quotes.size();
    if (quotes.size() == 1 && (text[at] == '\n' || text[at] == '\r')) break;
  }
  return 0;
}

// A variable's name is a label with no dots or hyphens, and a keyword is one too.
std::size_t plain_name_size(std::string_view text) {
  const std::string_view label = text.substr(0, rdf::blank_label_length(text));
  return std::min(label.find_first_of(".-"), label.size());
}

// 0 if `text` does not start with UTF-8.
std::size_t character_size(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                 static_cast<utf8proc_ssize_t>(text.size()), &code);
  return size > 0 ? static_cast<std::size_t>(size) : 0;
}

}  // namespace

std::size_t iri_size(std::string_view text) {
  if (!text.starts_with('<')) return 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '>') return at + 1;
    const std::string_view rest = text.substr(at);
    if (!rdf::is_iri_byte(text[at]) && !rest.starts_with("\\u") && !rest.starts_with("\\U")) break;
  }
  return 0;
}

std::size_t opaque_size(std::string_view text) {
  if (text.starts_with('#')) return std::min(text.find_first_of("\r\n"), text.size());
  if (text.starts_with('\\')) return std::min<std::size_t>(2, text.size());
  return std::max<std::size_t>(1, text.starts_with('"') || text.starts_with('\'') ? string_size(text) : iri_size(text));
}

Tokens::Tokens(std::string_view text, SourceRange where)
    : text_(text), where_(std::move(where)), last_end_(where_.begin) {
  if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; text.starts_with(byte_order_mark)) {
    at_ = byte_order_mark.size();
  }
  advance();
}

Token Tokens::take() {
  Token token = std::move(next_);
  last_end_ = token.end;
  advance();
  return token;
}

bool Tokens::accept(std::string_view key) {
  if (!at(key)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view key, std::string hint) {
  if (accept(key)) return;
  std::string word(key);
  const bool is_word = word.front() >= 'a' && word.front() <= 'z';
  for (char& c : word) c = is_word ? static_cast<char>(c - 'a' + 'A') : c;
  expected(is_word ? word : fmt::format("'{}'", key), std::move(hint));
}

std::string Tokens::take_sign() {
  if (!at(TokenKind::number) || (next_.text.front() != '+' && next_.text.front() != '-')) return "";
  std::string sign = next_.text.substr(0, 1);
  next_.text.erase(0, 1);
  ++next_.begin;
  return sign;
}

SourceRange Tokens::since(const SourceRange& first) const {
  return {where_.file, first.begin, std::max(first.begin, last_end_)};
}

void Tokens::expected(std::string_view what, std::string hint) const {
  std::string found = fmt::format("'{}'", text_.substr(next_.begin - where_.begin, next_.end - next_.begin));
  if (at(TokenKind::string)) found = "quoted text";
  if (at(TokenKind::end)) found = "the end of the query";
  throw Error({.code = "syntax",
               .where = here(),
               .message = fmt::format("expected {}, found {}", what, found),
               .hint = std::move(hint)});
}

void Tokens::fail(std::size_t at, std::size_t size, std::string message, std::string hint) const {
  throw Error({.code = "syntax",
               .where = {where_.file, offset(at), offset(std::min(at + size, text_.size()))},
               .message = std::move(message),
               .hint = std::move(hint)});
}

void Tokens::advance() {
  while ((at_ = text_.find_first_not_of(" \t\r\n", at_)) != std::string_view::npos && text_[at_] == '#') {
    at_ = text_.find_first_of("\r\n", at_);
  }
  if (at_ == std::string_view::npos) {
    next_ = {.begin = last_end_, .end = last_end_};
    return;
  }
  const std::size_t begin = at_;
  next_ = read_token();
  next_.begin = offset(begin);
  next_.end = offset(at_);
}

std::string Tokens::take_text(std::size_t skipped, std::size_t size) {
  at_ += skipped + size;
  return std::string(text_.substr(at_ - size, size));
}

std::string Tokens::take_enclosed(std::size_t size, std::size_t mark_size) {
  const std::size_t end = at_ + size - mark_size;
  std::string text;
  for (at_ += mark_size; at_ < end;) {
    const std::string_view rest = text_.substr(at_, end - at_);
    const bool escaped = rest.front() == '\\';
    const std::size_t step = escaped ? rdf::read_escape(rest, text) : character_size(rest);
    if (step == 0 && escaped) fail(at_, 2, "this escape has no meaning", R"(in SPARQL a backslash is written \\)");
    if (step == 0) fail(at_, 1, "this text is not UTF-8", "save the file as UTF-8");
    if (!escaped) text += rest.substr(0, step);
    at_ += step;
  }
  at_ += mark_size;
  return text;
}

Token Tokens::read_token() {
  const std::size_t begin = at_;
  const std::string_view rest = text_.substr(at_);
  const char first = rest.front();
  if (const std::size_t size = iri_size(rest)) {
    std::string iri = take_enclosed(size, 1);
    if (!std::ranges::all_of(iri, rdf::is_iri_byte)) {
      fail(begin, size, "this IRI has an escape for a character that no IRI may hold", "write it as %XX");
    }
    return {TokenKind::iri, std::move(iri)};
  }
  if (first == '"' || first == '\'') {
    const std::size_t size = string_size(rest);
    if (size == 0) fail(at_, 1, "this quote is never closed", "text of several lines goes in three quotes");
    return {TokenKind::string, take_enclosed(size, opening_quotes(rest).size())};
  }
  if (first == '?' || first == '$') {
    if (const std::size_t size = plain_name_size(rest.substr(1))) return {TokenKind::variable, take_text(1, size)};
  }
  if (first == '@') {
    if (const std::size_t size = rdf::language_length(rest.substr(1))) return {TokenKind::language, take_text(1, size)};
  }
  if (rest.starts_with("_:")) {
    if (const std::size_t size = rdf::blank_label_length(rest.substr(2))) return {TokenKind::blank, take_text(2, size)};
  }
  if (const rdf::NumberToken number = rdf::scan_number(rest); number.size > 0) {
    return {TokenKind::number, take_text(0, number.size), std::string(number.type)};
  }
  return read_name();
}

Token Tokens::read_name() {
  const std::string_view rest = text_.substr(at_);
  if (const std::size_t size = rdf::prefix_length(rest); rest.substr(size).starts_with(':')) {
    Token name{.kind = TokenKind::prefixed, .key = take_text(0, size)};
    at_ += 1 + rdf::read_local_name(rest.substr(size + 1), name.text);
    return name;
  }
  const std::string word = take_text(0, plain_name_size(rest));
  return word.empty() ? read_symbol() : Token{TokenKind::word, word, ascii_lower(word)};
}

Token Tokens::read_symbol() {
  const std::string_view rest = text_.substr(at_);
  for (const std::string_view sign : {"<<", "{|", "^^", "||", "&&", "!=", "<=", ">=", "{", "}", "(", ")", "[", "]",
                                      ".",  ",",  ";",  "=",  "<",  ">",  "+",  "-",  "*", "/", "!", "^", "|", "?"}) {
    if (rest.starts_with(sign)) return {TokenKind::symbol, take_text(0, sign.size()), std::string(sign)};
  }
  const std::size_t size = character_size(rest);
  if (size == 0) fail(at_, 1, "this text is not UTF-8", "save the file as UTF-8");
  fail(at_, size, fmt::format("'{}' has no meaning here", printable(rest.substr(0, size))),
       size > 1 ? "use straight quotes and plain spaces" : "");
}

}  // namespace limno::sparql
