#include "rules/parser/lexer.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "io/rdf/lexing.h"
#include "rules/sparql/tokens.h"
#include "rules/vocabulary.h"

namespace limno::parser {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view save_as_utf8 = "save the rules file as UTF-8";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct Character {
  utf8proc_int32_t code = -1;  // negative where the bytes are not UTF-8
  std::size_t size = 1;

  bool is_space() const { return code >= 0 && ((code >= '\t' && code <= '\r') || category() == UTF8PROC_CATEGORY_ZS); }
  // Letters, marks and digits come first among the categories.
  bool is_in_word() const {
    return code == '_' || (code >= 0 && category() >= UTF8PROC_CATEGORY_LU && category() <= UTF8PROC_CATEGORY_NO);
  }
  utf8proc_category_t category() const { return utf8proc_category(code); }
};

class Lexer {
 public:
  // Under `wary`, quoted text stops before a line that begins a statement.
  Lexer(std::string_view text, bool wary) : text_(text), wary_(wary) {}

  std::vector<Token> run() {
    if (text_.starts_with(byte_order_mark)) at_ = byte_order_mark.size();
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      const std::size_t begin = at_;
      Token token = read_token();
      token.begin = static_cast<std::uint32_t>(begin);
      token.end = static_cast<std::uint32_t>(at_);
      token.starts_line = begin == 0 || text_[begin - 1] == '\n';
      tokens_.push_back(std::move(token));
    }
    const std::uint32_t last = tokens_.empty() ? 0 : tokens_.back().end;
    tokens_.push_back({.begin = last, .end = last});
    return std::move(tokens_);
  }

  bool met_unclosed_quote() const { return unclosed_; }

 private:
  char byte(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }

  Character character(std::size_t at) const {
    Character c;
    if (at >= text_.size()) return c;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text_.data() + at),
                                       static_cast<utf8proc_ssize_t>(text_.size() - at), &c.code);
    return size > 0 ? Character{c.code, static_cast<std::size_t>(size)} : Character{};
  }

  std::size_t end_of_line(std::size_t at) const { return std::min(text_.find_first_of("\r\n", at), text_.size()); }

  std::size_t end_of_word(std::size_t at) const {
    for (Character c = character(at); c.is_in_word(); c = character(at)) at += c.size;
    return at;
  }

  std::size_t end_of_digits(std::size_t at) const {
    while (is_digit(byte(at))) ++at;
    return at;
  }

  std::size_t end_of_number(std::size_t at) const {
    at = end_of_digits(at);
    if (byte(at) == '.' && is_digit(byte(at + 1))) at = end_of_digits(at + 1);
    if (byte(at) != 'e' && byte(at) != 'E') return at;
    const std::size_t exponent = at + (byte(at + 1) == '+' || byte(at + 1) == '-' ? 2 : 1);
    return is_digit(byte(exponent)) ? end_of_digits(exponent) : at;
  }

  void skip_blanks() {
    while (at_ < text_.size()) {
      const Character c = character(at_);
      if (c.code != '#' && !c.is_space()) return;
      at_ = c.code == '#' ? end_of_line(at_) : at_ + c.size;
    }
  }

  std::string take_until(std::size_t end) {
    const std::size_t begin = std::exchange(at_, end);
    return std::string(text_.substr(begin, end - begin));
  }

  // In `t.2024` the dot is a dot, and what follows it a column.
  bool starts_number() const {
    const bool touches = !tokens_.empty() && tokens_.back().end == at_;
    if (touches && tokens_.back().key == ".") return false;
    if (byte(at_) == '.') return is_digit(byte(at_ + 1)) && !(touches && tokens_.back().kind == TokenKind::word);
    return is_digit(byte(at_)) && end_of_number(at_) >= end_of_word(at_);
  }

  bool is_behind(std::size_t back, std::string_view key) const {
    return tokens_.size() >= back && tokens_[tokens_.size() - back].key == key;
  }

  // A prefix may be empty, or hold dots and hyphens. Only its IRI tells it from a column that is called `prefix`.
  std::optional<std::size_t> size_of_declared_prefix() const {
    if (!is_behind(1, "prefix")) return std::nullopt;
    const std::size_t size = rdf::prefix_length(text_.substr(at_));
    const bool declared = byte(at_ + size) == ':' && byte(text_.find_first_not_of(" \t\r\n", at_ + size + 1)) == '<';
    return declared ? std::optional(size) : std::nullopt;
  }

  Token read_iri() {
    const std::size_t size = sparql::iri_size(text_.substr(at_));
    if (size == 0 || text_.substr(at_, size).find('\\') != std::string_view::npos) {
      at_ = end_of_line(at_);
      return invalid("this is not an IRI", "it ends with >, and a space or backslash in it is written %20 or %5C");
    }
    return {.kind = TokenKind::iri, .text = take_until(at_ + size).substr(1, size - 2)};
  }

  // After `= sparql` and its sources, in whatever way those are miswritten.
  bool starts_query() const {
    for (std::size_t back = 1; back < tokens_.size() && !is_behind(back, "="); ++back) {
      if (is_behind(back, "sparql") && is_behind(back + 1, "=")) return true;
      const TokenKind kind = tokens_[tokens_.size() - back].kind;
      if (kind == TokenKind::query || kind == TokenKind::invalid) break;
    }
    return false;
  }

  // No line of a query can start with `rule `, but one can with `PREFIX `.
  bool ends_any_query(std::size_t line) const {
    const std::size_t end = end_of_word(line);
    return begins_statement(line) && byte(end) == ' ' && ascii_lower(text_.substr(line, end - line)) != "prefix";
  }

  Token read_query() {
    const std::size_t open = at_;
    for (std::size_t depth = 0; at_ < text_.size(); at_ += sparql::opaque_size(text_.substr(at_))) {
      if (byte(at_) == '\n' && ends_any_query(at_ + 1)) break;
      if (byte(at_) == '{') ++depth;
      if (byte(at_) != '}' || --depth > 0) continue;
      ++at_;
      return {.kind = TokenKind::query, .text = std::string(text_.substr(open + 1, at_ - open - 2))};
    }
    return invalid("this brace is never closed", "the query goes in braces of its own, around those of WHERE");
  }

  Token read_token() {
    if (const auto size = size_of_declared_prefix()) return {.kind = TokenKind::word, .text = take_until(at_ + *size)};
    if (byte(at_) == '<' && is_behind(1, ":") && is_behind(3, "prefix")) return read_iri();
    if (byte(at_) == '{' && starts_query()) return read_query();
    if (byte(at_) == '"' || byte(at_) == '\'') return read_text();
    if (starts_number()) return {.kind = TokenKind::number, .text = take_until(end_of_number(at_))};
    if (character(at_).is_in_word()) {
      const std::string word = take_until(end_of_word(at_));
      return {.kind = TokenKind::word, .text = word, .key = ascii_lower(word)};
    }
    return read_symbol();
  }

  bool begins_statement(std::size_t at) const {
    return is_statement_word(ascii_lower(text_.substr(at, end_of_word(at) - at)));
  }

  Token read_text() {
    const char quote = byte(at_);
    std::string value;
    bool valid = true;
    for (std::size_t at = at_ + 1; at < text_.size();) {
      if (wary_ && byte(at) == '\n' && begins_statement(at + 1)) break;
      if (byte(at) == quote && byte(at + 1) != quote) {
        at_ = at + 1;
        if (!valid) return invalid("this text is not UTF-8", save_as_utf8);
        return {.kind = TokenKind::text, .text = std::move(value)};
      }
      if (byte(at) == quote) ++at;
      const Character c = character(at);
      valid = valid && c.code >= 0;
      value += text_.substr(at, c.size);
      at += c.size;
    }
    unclosed_ = true;
    at_ = end_of_line(at_);
    return invalid("this quote is never closed", "a quote inside text is doubled; a backslash escapes nothing");
  }

  Token read_symbol() {
    constexpr auto habits = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"==", "write ="},
        {"=>", "write -> for 'then', or >= for 'at least'"},
        {"&&", "write 'and'"},
        {"@prefix", "write prefix ex: <IRI>, with no @ and no closing dot"},
        {"--", "a comment starts with #"},
        {"//", "a comment starts with #"},
        {"::", "write cast(x as type)"},
        {";", "a statement needs nothing to end it"},
        {"`", "quote a column after its variable, as in t.\"Unit Price\""},
        {"“", "use straight quotes"},
        {"”", "use straight quotes"},
        {"‘", "use straight quotes"},
        {"’", "use straight quotes"},
    });
    const std::string_view rest = text_.substr(at_);
    for (const auto& [sign, remedy] : habits) {
      if (rest.starts_with(sign)) return stray(sign.size(), remedy);
    }
    for (const std::string_view sign : {"->", "<=", ">=", "!=", "<>", "||", "(", ")", "[", "]", ",",
                                        ".",  ":",  "=",  "<",  ">",  "+",  "-", "*", "/", "%"}) {
      if (!rest.starts_with(sign)) continue;
      return {.kind = TokenKind::symbol, .text = take_until(at_ + sign.size()), .key = std::string(sign)};
    }
    const Character c = character(at_);
    return stray(c.size, c.code <= 0 ? save_as_utf8 : "");
  }

  Token stray(std::size_t size, std::string_view remedy) {
    return invalid(fmt::format("'{}' has no meaning here", printable(take_until(at_ + size))), remedy);
  }

  static Token invalid(std::string problem, std::string_view remedy) {
    return {.kind = TokenKind::invalid, .text = std::move(problem), .key = std::string(remedy)};
  }

  std::string_view text_;
  bool wary_;
  bool unclosed_ = false;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
};

void hide(std::string& text, std::size_t begin, std::size_t end) {
  end = std::min(end, text.size());
  text.replace(begin, end - begin, end - begin, '*');
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  Lexer lexer(text, false);
  std::vector<Token> tokens = lexer.run();
  // One missing quote turns all that follows inside out. A second reading finds where it happened.
  return lexer.met_unclosed_quote() ? Lexer(text, true).run() : tokens;
}

std::string with_passwords_hidden(std::string text) {
  constexpr std::size_t none = std::string::npos;
  for (std::size_t at = text.find("://"); at != none; at = text.find("://", at)) {
    const std::size_t before = at == 0 ? none : text.find_last_not_of("abcdefghijklmnopqrstuvwxyz", at - 1);
    const bool is_iri = before != none && text[before] == '<';
    at += 3;
    const std::string url = text.substr(at, text.find_first_of(is_iri ? ">\"\r\n" : "\"\r\n", at) - at);
    const std::size_t colon = url.find_first_of(":/");
    const std::size_t sign = url.rfind('@');
    if (sign != none && colon < sign && url[colon] == ':') hide(text, at + colon + 1, at + sign);
    const std::string lower = ascii_lower(url);
    for (const std::string_view key : {"password=", "secret=", "secret_key=", "token=", "sig="}) {
      for (std::size_t found = lower.find(key); found != none; found = lower.find(key, found + 1)) {
        hide(text, at + found + key.size(), at + std::min(url.find('&', found), url.size()));
      }
    }
    at += url.size();
  }
  return text;
}

}  // namespace limno::parser
