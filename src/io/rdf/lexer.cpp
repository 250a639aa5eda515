#include "io/rdf/lexer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/csv/dialect.h"
#include "io/encoding.h"
#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"
#include "io/rdf/scan.h"

namespace limno::rdf {
namespace {

using csv::is_line_end;

constexpr std::string_view not_utf8 =
    R"(the text is not UTF-8; mend it, or name the file's encoding, as in: with encoding = "windows-1252")";

// At most about `bytes` bytes, up to the first of `stops`.
std::string_view excerpt(std::string_view text, std::size_t bytes, std::string_view stops) {
  const std::size_t most = std::min(text.size(), bytes + 3);
  while (bytes < most && is_continuation_byte(text[bytes])) ++bytes;
  text = text.substr(0, bytes);
  return text.substr(0, text.find_first_of(stops));
}

}  // namespace

Lexer::Lexer(std::string_view text, std::uint64_t line, More more)
    : text_(text),
      more_(std::move(more)),
      line_(line),
      first_line_(line),
      is_utf8_(is_utf8(text)),
      last_token_{.line = line} {}

bool Lexer::take(char mark) {
  if (peek() != mark) return false;
  advance(1);
  return true;
}

int Lexer::skip_space() {
  while (at_ < text_.size() || next_piece()) {
    const char c = text_[at_];
    if (c == ' ' || c == '\t') {
      ++at_;
    } else if (is_line_end(c)) {
      pass_line_end();
    } else if (c == '#') {
      const std::size_t start = at_;
      while (!is_line_end(text_[at_])) ++at_;
      if (!bad_comment_) bad_comment_ = bad_bytes(start, at_);
    } else {
      return static_cast<unsigned char>(c);
    }
  }
  return end;
}

void Lexer::pass_line_end() {
  at_ += rest().starts_with("\r\n") ? 2 : 1;
  line_start_ = at_;
  ++line_;
}

bool Lexer::next_piece() {
  if (!more_) return false;
  if (last_token_.line >= first_line_) in_last_piece_ = error_at(last_token_, "");
  first_line_ = line_;
  passed_ += text_.size();
  text_ = more_();
  at_ = line_start_ = 0;
  is_utf8_ = is_utf8(text_);
  if (text_.empty()) more_ = nullptr;
  return !text_.empty();
}

std::string_view Lexer::read_iri() {
  iri_.clear();
  for (const char* from = text_.data() + at_ + 1;;) {
    const char* const stop = end_of_plain_iri(from);
    const auto at = static_cast<std::size_t>(stop - text_.data());
    if (*stop == '>') {
      if (auto bad = bad_bytes(at_, at)) throw std::move(*bad);
      advance(at + 1 - at_);
      return iri_.empty() ? std::string_view(from, stop) : iri_.append(from, stop);
    }
    if (is_line_end(*stop)) throw error("the IRI is not closed; add its '>'");
    if (rest().starts_with("<<")) throw error("quoted triples (RDF-star) are not read; reify the triple instead");
    iri_.append(from, stop);
    std::size_t size = 1;
    if (*stop == '\\' && (stop[1] == 'u' || stop[1] == 'U')) {
      size = read_escape(text_.substr(at), iri_);
      if (size == 0) throw bad_escape(at);
    } else {
      iri_ += *stop;
    }
    if (const std::string last(1, iri_.back()); !is_iri_byte(last[0])) {
      throw error_within_line(
          at, fmt::format("an IRI may not hold {}; write {}, or close the IRI with '>'",
                          last == " " ? "a space" : "'" + printable(last) + "'", percent_encoded(last)));
    }
    from = stop + size;
  }
}

void Lexer::read_blank(const GraphBuilder& graph, std::string& out) {
  const std::size_t size = rest().starts_with("_:") ? blank_label_length(rest().substr(2)) : 0;
  if (size == 0) throw unexpected("a blank node", "write it as in _:b1");
  graph.append_blank(out, rest().substr(2, size));
  advance(2 + size);
}

void Lexer::read_string(std::string& out) {
  if (at_long_string()) return read_long_string(out);
  const char quote = text_[at_];
  for (const char* from = text_.data() + at_ + 1;;) {
    const char* const stop = end_of_plain_text(from, quote);
    const auto at = static_cast<std::size_t>(stop - text_.data());
    out.append(from, stop);
    if (*stop == quote) {
      if (auto bad = bad_bytes(at_, at)) throw std::move(*bad);
      return advance(at + 1 - at_);
    }
    if (is_line_end(*stop)) throw error(R"(the quote is not closed; close it, and write a line break in text as \n)");
    if (*stop != '\\') out += *stop;
    const std::size_t size = *stop == '\\' ? read_escape(text_.substr(at), out) : 1;
    if (size == 0) throw bad_escape(at);
    from = stop + size;
  }
}

// It is read to its end even if it is flawed, so that its lines are never taken for statements.
void Lexer::read_long_string(std::string& out) {
  const std::string quotes(3, text_[at_]);
  SyntaxError unclosed = error(fmt::format("the text is never closed; add its {}", quotes));
  std::optional<SyntaxError> flaw;
  advance(3);
  while (!rest().starts_with(quotes)) {
    if (at_ == text_.size() && !next_piece()) throw std::move(unclosed);
    if (out.size() > csv::max_row_bytes) {
      // The rest of the file cannot be told from text any more.
      unclosed.problem = "the text is longer than 64 MiB, which is the limit, so the rest of the file was not read";
      more_ = nullptr;
      at_ = text_.size();
      throw std::move(unclosed);
    }
    const std::size_t from = at_;
    at_ = static_cast<std::size_t>(end_of_plain_text(text_.data() + at_, quotes[0]) - text_.data());
    if (!flaw) flaw = bad_bytes(from, at_);
    out += text_.substr(from, at_ - from);
    if (rest().starts_with(quotes)) break;
    const std::size_t stop = at_;
    if (text_[stop] == '\\') {
      const std::size_t size = read_escape(rest(), out);
      if (size == 0 && !flaw) flaw = bad_escape(stop);
      advance(std::max<std::size_t>(size, 1));
      continue;
    }
    advance(0);
    is_line_end(text_[stop]) ? pass_line_end() : advance(1);
    out += text_.substr(stop, at_ - stop);
  }
  advance(3);
  if (flaw) throw std::move(*flaw);
}

std::string_view Lexer::read_language() {
  const std::string_view language = rest().substr(1, language_length(rest().substr(1)));
  if (language.empty()) throw unexpected("a language", "write it as in @en or @pt-BR");
  advance(1 + language.size());
  return language;
}

SyntaxError Lexer::error_at(Place place, std::string problem) {
  constexpr std::size_t shown = 1000;
  if (counted_.line != place.line || counted_.at > place.at) {
    counted_ = {place.line, place.line_start, place.line_start};
    counted_columns_ = 0;
  }
  counted_columns_ += count_code_points(text_.substr(counted_.at, place.at - counted_.at));
  counted_.at = place.at;
  const std::size_t from = place.at - place.line_start < shown ? place.line_start : place.at;
  return {place.line, counted_columns_ + 1, std::move(problem),
          std::string(excerpt(text_.substr(from), shown, "\r\n"))};
}

SyntaxError Lexer::error_within_line(std::size_t at, std::string problem) {
  return error_at({line_, line_start_, at}, std::move(problem));
}

SyntaxError Lexer::error_after_last_token(std::string problem) {
  if (last_token_.line >= first_line_) return error_at(last_token_, std::move(problem));
  SyntaxError error = *in_last_piece_;
  error.problem = std::move(problem);
  return error;
}

SyntaxError Lexer::unexpected(std::string_view wanted, std::string_view remedy) {
  if (peek() == end) return error_after_last_token(fmt::format("expected {}, but nothing follows; {}", wanted, remedy));
  const std::string_view found = excerpt(rest(), 40, " \t\r\n");
  if (!is_utf8_ && !is_utf8(found)) return error(std::string(not_utf8));
  return error(fmt::format("expected {}, but found '{}'; {}", wanted, printable(found), remedy));
}

SyntaxError Lexer::bad_escape(std::size_t at) {
  const char letter = text_[at + 1];
  const std::string escape = printable(excerpt(text_.substr(at), letter == 'u' ? 6 : letter == 'U' ? 10 : 2, " \r\n"));
  return error_within_line(
      at, fmt::format(
              R"('{}' is not the escape of a character; write one as in \u00E9 or \U0001F600, and a backslash as \\)",
              escape));
}

std::optional<SyntaxError> Lexer::bad_bytes(std::size_t from, std::size_t to) {
  if (is_utf8_ || is_utf8(text_.substr(from, to - from))) return std::nullopt;
  return error_within_line(from, std::string(not_utf8));
}

}  // namespace limno::rdf
