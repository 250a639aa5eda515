#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/diagnostic.h"

namespace limno::sparql {

enum class TokenKind : std::uint8_t { iri, prefixed, blank, variable, string, language, number, word, symbol, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string text;  // with no escapes, quotes, brackets or sigil. Of a prefixed name, what follows the colon.
  std::string key;   // a word in lower case, a symbol, a prefix, or the XSD type of a number
  std::uint32_t begin = 0, end = 0;
};

// Reads a query a token at a time. A `key` is a symbol, or a word in lower case. Mistakes throw Error.
class Tokens {
 public:
  // `text` stands at `where` in its file, and must outlive this.
  Tokens(std::string_view text, SourceRange where);

  const Token& peek() const { return next_; }
  Token take();
  bool at(TokenKind kind) const { return next_.kind == kind; }
  bool at(std::string_view key) const { return (at(TokenKind::word) || at(TokenKind::symbol)) && next_.key == key; }
  bool accept(std::string_view key);
  void expect(std::string_view key, std::string hint = {});

  // In `?a -1` the sign is an operator. This takes it off the next token, and gives nothing if that has none.
  std::string take_sign();

  SourceRange here() const { return {where_.file, next_.begin, next_.end}; }
  SourceRange since(const SourceRange& first) const;  // to the end of the last token taken

  [[noreturn]] void expected(std::string_view what, std::string hint = {}) const;

 private:
  std::uint32_t offset(std::size_t at) const { return where_.begin + static_cast<std::uint32_t>(at); }
  [[noreturn]] void fail(std::size_t at, std::size_t size, std::string message, std::string hint) const;
  void advance();
  std::string take_text(std::size_t skipped, std::size_t size);
  std::string take_enclosed(std::size_t size, std::size_t mark_size);  // without its marks and escapes
  Token read_token();
  Token read_name();
  Token read_symbol();

  std::string_view text_;
  SourceRange where_;
  std::size_t at_ = 0;
  Token next_;
  std::uint32_t last_end_;
};

// The size of the <IRI> that `text` starts with, or 0 if it starts with none.
std::size_t iri_size(std::string_view text);

// The size of the string, IRI, comment or escape that `text` starts with, in which a brace means nothing; else 1.
std::size_t opaque_size(std::string_view text);

}  // namespace limno::sparql
