#pragma once

#include <string>
#include <string_view>

#include "io/rdf/lexer.h"

namespace limno::rdf {

// Parses N-Triples or N-Quads a line at a time. Lines end with a line end and lie in a Buffer (see scan.h).
class LineParser {
 public:
  LineParser(bool quads, GraphBuilder& graph) : quads_(quads), graph_(graph) {}

  // The fast way, for a statement in valid UTF-8 whose IRIs and literals are spelt canonically already, and are taken
  // as they stand. Gives the line's end; for any other line it does nothing, and gives null.
  const char* add_plain(const char* at, std::uint64_t line);
  // The way for any line. Throws SyntaxError.
  void add(Lexer& lexer);

  bool met_quad() const { return met_quad_; }

 private:
  std::string_view plain_node(const char*& at, std::string& scratch) const;
  void read_node(Lexer& lexer, std::string_view wanted, std::string& out) const;
  void read_literal(Lexer& lexer);

  bool quads_, met_quad_ = false;
  GraphBuilder& graph_;
  std::string subject_, predicate_, object_, graph_name_, text_;
};

}  // namespace limno::rdf
