#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/rdf/graph_builder.h"

namespace limno::rdf {

// A statement breaks the grammar. Whoever reads statements catches it, and goes on with the next.
struct SyntaxError {
  std::uint64_t line = 0;
  std::size_t column = 0;  // in code points
  std::string problem;     // the cause, then the remedy
  std::string text;        // the line, or a stretch of it if it is very long

  std::string cause() const { return "column " + std::to_string(column) + ": " + problem; }
};

// The terms and marks of Turtle and its kin. Text comes in pieces of whole lines, each in a Buffer (see scan.h).
class Lexer {
 public:
  static constexpr int end = -1;
  using More =
      std::function<std::string_view()>;  // the next piece, which takes the place of the last; empty at the end

  explicit Lexer(std::string_view text, std::uint64_t line = 1, More more = {});

  // Goes past white space and comments, and gives the next byte.
  int peek() { return at_ < text_.size() && static_cast<signed char>(text_[at_]) > '#' ? text_[at_] : skip_space(); }
  bool take(char mark);
  // What is left of the piece.
  std::string_view rest() const { return text_.substr(at_); }
  // Within a line.
  void advance(std::size_t bytes) {
    at_ += bytes;
    last_token_ = here();
  }

  std::uint64_t line() const { return line_; }
  std::uint64_t last_token_line() const { return last_token_.line; }
  std::uint64_t offset() const { return passed_ + at_; }
  bool at_line_start() const { return at_ == line_start_; }
  const std::optional<SyntaxError>& bad_comment() const { return bad_comment_; }

  // Each is called when peek() has given its first byte. What they return lasts until the next token is looked at.
  std::string_view read_iri();  // without brackets or escapes, and not yet resolved
  void read_blank(const GraphBuilder& graph, std::string& out);
  void read_string(std::string& out);  // without quotes or escapes
  std::string_view read_language();
  bool at_long_string() const { return rest().starts_with(R"(""")") || rest().starts_with("'''"); }

  SyntaxError error(std::string problem) { return error_at(here(), std::move(problem)); }
  SyntaxError error_within_line(std::size_t at, std::string problem);  // `at` is an offset in the piece
  SyntaxError error_after_last_token(std::string problem);
  // "expected an object, but found ';'; " and the remedy.
  SyntaxError unexpected(std::string_view wanted, std::string_view remedy);

 private:
  struct Place {
    std::uint64_t line = 0;
    std::size_t line_start = 0, at = 0;
  };
  Place here() const { return {line_, line_start_, at_}; }
  SyntaxError error_at(Place place, std::string problem);
  SyntaxError bad_escape(std::size_t at);
  std::optional<SyntaxError> bad_bytes(std::size_t from, std::size_t to);

  int skip_space();
  void pass_line_end();
  bool next_piece();
  void read_long_string(std::string& out);

  std::string_view text_;
  More more_;
  std::size_t at_ = 0, line_start_ = 0;
  std::uint64_t line_;
  std::uint64_t first_line_, passed_ = 0;  // of the piece, and the bytes before it
  bool is_utf8_;
  std::string iri_;

  Place last_token_;                          // its end
  std::optional<SyntaxError> in_last_piece_;  // the same place, kept when its piece was left
  std::optional<SyntaxError> bad_comment_;    // the first that is not UTF-8
  Place counted_;  // so that many errors in one long line are not each counted from its start
  std::size_t counted_columns_ = 0;
};

}  // namespace limno::rdf
