#include "io/rdf/line_parser.h"

#include <utility>

#include "io/csv/dialect.h"
#include "io/rdf/iri.h"
#include "io/rdf/lexing.h"
#include "io/rdf/scan.h"
#include "table/ascii.h"
#include "table/term.h"

namespace limno::rdf {
namespace {

constexpr std::string_view xsd_string_term = "<http://www.w3.org/2001/XMLSchema#string>";

// Gives the term that ends at `end`, and moves `at` on to the next.
inline std::string_view take_term(const char*& at, const char* end) {
  const std::string_view term(at, end);
  for (at = end; *at == ' ' || *at == '\t';) ++at;
  return term;
}

// Each of these gives nothing unless `at` starts such a term.
inline std::string_view plain_iri(const char*& at) {
  if (*at != '<') return {};
  const char* const end = end_of_plain_iri(at + 1);
  const std::string_view iri(at + 1, end);
  if (*end != '>' || !(iri.starts_with("http:") || is_absolute_iri(iri))) return {};
  return take_term(at, end + 1);
}

std::string_view plain_literal(const char*& at) {
  const char* end = end_of_plain_text(at + 1, '"');
  while (*end == '\\' && std::string_view("\"\\nrt").find(end[1]) != std::string_view::npos) {
    end = end_of_plain_text(end + 2, '"');
  }
  if (*end++ != '"') return {};
  if (*end == '@') {
    const char* last = end + 1;
    while ((*last >= 'a' && *last <= 'z') || *last == '-' || ascii::is_digit(*last)) ++last;
    const std::string_view language(end + 1, last);
    return !language.empty() && language_length(language) == language.size() ? take_term(at, last) : "";
  }
  if (end[0] != '^' || end[1] != '^') return take_term(at, end);
  const char* const start = std::exchange(at, end + 2);
  const std::string_view datatype = plain_iri(at);
  if (datatype.empty()) return {};
  return {start, datatype == xsd_string_term ? end : datatype.data() + datatype.size()};
}

std::string_view read_absolute_iri(Lexer& lexer, std::string_view wanted) {
  if (lexer.peek() != '<') throw lexer.unexpected(wanted, R"(write an IRI as <…>, and text as "…")");
  const std::uint64_t start = lexer.offset();
  const std::string_view iri = lexer.read_iri();
  if (!is_absolute_iri(iri)) {
    throw lexer.error_within_line(start, "the IRI is relative; write it in full, as in <http://example.org/a>");
  }
  return iri;
}

}  // namespace

inline std::string_view LineParser::plain_node(const char*& at, std::string& scratch) const {
  if (at[0] != '_' || at[1] != ':') return plain_iri(at);
  const std::string_view label(at + 2, blank_label_length({at + 2, end_of_plain_iri(at + 2)}));
  if (label.empty()) return {};
  take_term(at, label.data() + label.size());
  scratch.clear();
  graph_.append_blank(scratch, label);
  return scratch;
}

const char* LineParser::add_plain(const char* at, std::uint64_t line) {
  const std::string_view subject = plain_node(at, subject_);
  if (subject.empty()) return nullptr;
  const std::string_view predicate = plain_iri(at);
  if (predicate.empty()) return nullptr;
  const std::string_view object = *at == '"' ? plain_literal(at) : plain_node(at, object_);
  if (object.empty()) return nullptr;
  const std::string_view graph_name = quads_ && *at != '.' ? plain_node(at, graph_name_) : "";
  if (*at != '.') return nullptr;
  take_term(at, at + 1);
  if (!csv::is_line_end(*at)) return nullptr;
  met_quad_ = met_quad_ || !graph_name.empty();
  graph_.add(subject, predicate, object, line, graph_name);
  return at;
}

void LineParser::read_node(Lexer& lexer, std::string_view wanted, std::string& out) const {
  out.clear();
  lexer.peek() == '_' ? lexer.read_blank(graph_, out) : append_iri(out, read_absolute_iri(lexer, wanted));
}

void LineParser::read_literal(Lexer& lexer) {
  if (lexer.at_long_string()) throw lexer.error(R"(text in three quotes is only for Turtle; write it as "…")");
  text_.clear();
  lexer.read_string(text_);
  const std::string_view language = lexer.peek() == '@' ? lexer.read_language() : "";
  std::string_view datatype;
  if (language.empty() && lexer.rest().starts_with("^^")) {
    lexer.advance(2);
    datatype = read_absolute_iri(lexer, "a datatype");
  }
  object_.clear();
  append_literal(object_, text_, datatype, language);
}

void LineParser::add(Lexer& lexer) {
  const std::uint64_t line = lexer.line();
  if (lexer.peek() == Lexer::end) return;
  read_node(lexer, "a subject", subject_);
  predicate_.clear();
  append_iri(predicate_, read_absolute_iri(lexer, "a predicate"));
  lexer.peek() == '"' ? read_literal(lexer) : read_node(lexer, "an object", object_);
  graph_name_.clear();
  if (lexer.peek() == '<' || lexer.peek() == '_') {
    if (!quads_) throw lexer.unexpected("'.'", R"(if the fourth term names a graph, set format = "nquads")");
    read_node(lexer, "a graph's name", graph_name_);
  }
  if (lexer.peek() == Lexer::end) throw lexer.error_after_last_token("the statement does not end; add its '.'");
  if (!lexer.take('.'))
    throw lexer.unexpected("'.'", R"(a line holds one statement, and a quote in text is written \")");
  if (lexer.peek() != Lexer::end) throw lexer.unexpected("the end of the line", "a line holds one statement");
  met_quad_ = met_quad_ || !graph_name_.empty();
  graph_.add(subject_, predicate_, object_, line, graph_name_);
}

}  // namespace limno::rdf
