#pragma once

#include <string>

#include "io/rdf/lexer.h"

namespace limno::rdf {

constexpr std::size_t max_turtle_depth = 1000;

struct TurtleSettings {
  std::string file, base;
  bool graphs = false;  // TriG
  bool strict = false;  // stop at the first broken statement
};

struct TurtleFindings {
  std::size_t statements = 0;  // that were read, with the directives
  bool needs_turtle = false;   // there was a directive, a graph or a statement of several lines
};

// A broken statement is left out whole and recorded in `graph`, and reading goes on with the next.
TurtleFindings parse_turtle(Lexer& lexer, const TurtleSettings& settings, GraphBuilder& graph, const Context& context);

// Adds the statements if the text is nothing but whole ones, with no directive or graph. Otherwise it adds nothing.
bool try_turtle_statements(Lexer& lexer, const TurtleSettings& settings, GraphBuilder& graph);

}  // namespace limno::rdf
