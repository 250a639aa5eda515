#include "io/rdf/turtle.h"

#include <fmt/format.h>

#include "io/csv/dialect.h"
#include "io/rdf/lexing.h"
#include "io/rdf/scan.h"
#include "io/rdf/turtle_triples.h"
#include "table/ascii.h"

namespace limno::rdf {
namespace {

// Whether a dot that `after` follows is likely to end a statement, and not to be part of a number, a name or prose.
bool ends_statement(std::string_view after) {
  const std::size_t spaces = after.find_first_not_of(" \t");
  after.remove_prefix(spaces);
  if (std::string_view("\r\n#<[@}").find(after[0]) != std::string_view::npos) return true;
  return spaces > 0 && (after.starts_with("_:") || after[prefix_length(after)] == ':');
}

// The bytes of the quoted text that `text` starts with, or of all its line if it is not closed there.
std::size_t quoted_size(std::string_view text, bool& closed) {
  std::size_t at = 1;
  while (text[at] != text[0] && !csv::is_line_end(text[at])) {
    at += text[at] == '\\' && !csv::is_line_end(text[at + 1]) ? 2 : 1;
  }
  closed = text[at] == text[0];
  return closed ? at + 1 : at;
}

class Document {
 public:
  Document(Lexer& lexer, const TurtleSettings& settings, GraphBuilder& graph)
      : lexer_(lexer), settings_(settings), graph_(graph), triples_(lexer, settings, graph) {}

  TurtleFindings read(const Context& context) && {
    while (lexer_.peek() != Lexer::end && !stopped_) {
      context.check_cancelled();
      first_line_ = lexer_.line();
      start_ = lexer_.offset();
      try {
        read_statement();
      } catch (SyntaxError& error) {
        leave_out(std::move(error));
      }
    }
    if (in_graph_ && !stopped_) report(lexer_.error_after_last_token("the graph is not closed; add its '}'"));
    if (settings_.strict && lexer_.bad_comment() && !stopped_) report(*lexer_.bad_comment());
    return findings_;
  }

 private:
  void report(const SyntaxError& error) {
    graph_.add_broken(error.line, error.cause(), error.text);
    stopped_ = settings_.strict;
  }

  void leave_out(SyntaxError error) {
    triples_.discard();
    if (!settings_.strict && !at_next_statement_) skip_statement();
    at_next_statement_ = false;
    if (const std::uint64_t last = lexer_.last_token_line(); last > first_line_ && !settings_.strict) {
      error.problem += fmt::format("; its statement takes lines {} to {}", first_line_, last);
    }
    report(error);
  }

  void read_statement() {
    if (in_graph_ && lexer_.take('}')) return close_graph();
    if (read_directive()) return;
    if (lexer_.peek() == '{') return open_graph("");
    const bool has_keyword = settings_.graphs && take_keyword("graph");
    const TurtleTriples::Subject subject = triples_.read_subject();
    if (subject.may_name_graph && lexer_.peek() == '{') return open_graph(triples_[subject.term]);
    if (has_keyword) throw lexer_.unexpected("a graph's name and '{'", "write it as in GRAPH <…> { … }");
    triples_.read_predicates(subject);
    if (!in_graph_ || lexer_.peek() != '}') read_dot();
    triples_.commit(graph_name_);
    ++findings_.statements;
    findings_.needs_turtle = findings_.needs_turtle || lexer_.last_token_line() > first_line_;
  }

  void read_dot() {
    if (lexer_.take('.')) return;
    // What starts a line is most likely the next statement, which need not be lost as well.
    at_next_statement_ = lexer_.peek() == Lexer::end || lexer_.at_line_start();
    if (at_next_statement_) throw lexer_.error_after_last_token("the statement does not end; add its '.'");
    throw lexer_.unexpected("'.', ';' or ','", R"(add the one that is missing, or write a quote in text as \")");
  }

  bool take_keyword(std::string_view lower_case) {
    if (ascii::lower(static_cast<char>(lexer_.peek())) != lower_case[0]) return false;
    if (!ascii::equals_lower(triples_.keyword(), lower_case)) return false;
    lexer_.advance(lower_case.size());
    return true;
  }

  bool read_directive() {
    const bool has_dot = lexer_.peek() == '@';
    const auto take = [&](std::string_view word) {
      if (!has_dot) return take_keyword(word);
      if (lexer_.rest().substr(1, language_length(lexer_.rest().substr(1))) != word) return false;
      lexer_.advance(1 + word.size());
      return true;
    };
    if (take("prefix")) {
      triples_.read_prefix();
    } else if (take("base")) {
      triples_.read_base();
    } else if (has_dot) {
      throw lexer_.unexpected("@prefix or @base", "Turtle has no other directive");
    } else {
      return false;
    }
    findings_.needs_turtle = true;
    ++findings_.statements;
    if (has_dot) read_dot();
    if (in_graph_) report(lexer_.error_after_last_token("a directive may not stand in a graph; put '}' before it"));
    return true;
  }

  void open_graph(std::string_view name) {
    if (!settings_.graphs)
      throw lexer_.error(R"(Turtle has no braces; if they hold a named graph, set format = "trig")");
    if (in_graph_) report(lexer_.error("the graph before this one is not closed; add its '}'"));
    lexer_.advance(1);
    graph_name_ = name;
    triples_.discard();
    in_graph_ = findings_.needs_turtle = true;
  }

  void close_graph() {
    in_graph_ = false;
    graph_name_.clear();
  }

  // Goes past the dot that ends the statement, or past the braces that it opens, minding quotes and IRIs.
  void skip_statement() {
    std::size_t braces = 0;
    for (int next = lexer_.peek(); next != Lexer::end; next = lexer_.peek()) {
      if (braces == 0 && ((next == '}' && in_graph_) || at_later_directive())) return;
      const bool may_end = skip_token();
      braces += next == '{' ? 1 : 0;
      braces -= next == '}' && braces > 0 ? 1 : 0;
      if (braces == 0 && (may_end || next == '}')) break;
    }
    // In Notation3 a dot follows the braces.
    if (lexer_.rest().starts_with(" .")) lexer_.advance(2);
  }

  bool at_later_directive() const {
    const std::string_view rest = lexer_.rest();
    return lexer_.at_line_start() && lexer_.offset() > start_ &&
           (rest.starts_with("@prefix") || rest.starts_with("@base") || rest.starts_with("PREFIX "));
  }

  // Whether it looked like the end of a statement.
  bool skip_token() {
    const std::string_view rest = lexer_.rest();
    if (lexer_.at_long_string()) {
      try {
        std::string ignored;
        lexer_.read_string(ignored);
      } catch (const SyntaxError&) {  // NOLINT(bugprone-empty-catch): the statement is broken already
      }
      return false;
    }
    if (rest[0] == '"' || rest[0] == '\'') {
      bool closed = false;
      const std::string_view quoted = rest.substr(0, quoted_size(rest, closed));
      lexer_.advance(quoted.size());
      return !closed && quoted[quoted.find_last_not_of(" \t")] == '.';
    }
    // A flawed IRI may hold a #, a quote or a brace, none of which then means anything.
    std::size_t size = rest[0] == '<' ? rest.find_first_of("<>\r\n", 1) : 0;
    if (size > 0 && rest[size] != '>') size = static_cast<std::size_t>(end_of_plain_iri(&rest[1]) - rest.data()) - 1;
    if (size == 0 && rest[0] == '\\' && !csv::is_line_end(rest[1])) size = 1;
    // Nor does a # or an apostrophe that is part of a word.
    if (size == 0 && ascii::is_letter(rest[0]) && (rest[1] == '#' || rest[1] == '\'')) size = 1;
    lexer_.advance(size + 1);
    return rest[0] == '.' && ends_statement(rest.substr(1));
  }

  Lexer& lexer_;
  const TurtleSettings& settings_;
  GraphBuilder& graph_;
  TurtleTriples triples_;
  TurtleFindings findings_;
  std::string graph_name_;
  std::uint64_t first_line_ = 0, start_ = 0;  // of the statement
  bool in_graph_ = false, at_next_statement_ = false, stopped_ = false;
};

}  // namespace

TurtleFindings parse_turtle(Lexer& lexer, const TurtleSettings& settings, GraphBuilder& graph, const Context& context) {
  return Document(lexer, settings, graph).read(context);
}

bool try_turtle_statements(Lexer& lexer, const TurtleSettings& settings, GraphBuilder& graph) {
  TurtleTriples triples(lexer, settings, graph);
  try {
    while (lexer.peek() != Lexer::end) {
      triples.read_predicates(triples.read_subject());
      if (!lexer.take('.')) return false;
    }
  } catch (const SyntaxError&) {
    return false;
  }
  triples.commit("");
  return true;
}

}  // namespace limno::rdf
