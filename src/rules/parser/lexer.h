#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace limno::parser {

// An `iri` stands only in a `prefix` statement, and a `query` is what stands in braces after `sparql`.
enum class TokenKind : std::uint8_t { word, text, number, symbol, iri, query, invalid, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string text;  // with no quotes or brackets; of an invalid token, what is wrong with it
  std::string key;   // a word in lower case, or a symbol; of an invalid token, the remedy
  std::uint32_t begin = 0, end = 0;
  bool starts_line = false;  // in its first column
};

// The last token is `end`. What cannot be read becomes an invalid token, so that the parser can go on after it.
std::vector<Token> tokenize(std::string_view text);

// The same number of bytes, with stars for the passwords in URLs, since diagnostics quote whole lines.
std::string with_passwords_hidden(std::string text);

}  // namespace limno::parser
