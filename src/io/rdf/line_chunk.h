#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "io/rdf/turtle.h"

namespace limno::rdf {

// What some whole lines of N-Triples or N-Quads hold. They count from 1.
struct LineChunk {
  LoadedFile content;
  std::uint64_t lines = 0;
  std::uint64_t turtle_lines = 0, first_turtle_line = 0;  // those that are whole statements only in Turtle
  bool has_quads = false;
};

// `settings.graphs` stands for N-Quads. Unless `settings.strict`, a line that is Turtle on its own is read as that.
LineChunk read_line_chunk(std::string_view text, const TurtleSettings& settings, GraphBuilder graph);

// Whether some of the first of these lines are broken only because they are part of a Turtle document.
bool belong_to_turtle(std::span<const BrokenRow> lines, const TurtleSettings& settings, const Context& context);

}  // namespace limno::rdf
