#include "io/rdf/line_chunk.h"

#include <algorithm>

#include "io/csv/dialect.h"
#include "io/encoding.h"
#include "io/rdf/line_parser.h"
#include "io/rdf/scan.h"

namespace limno::rdf {
namespace {

const char* end_of_line(const char* at) {
  while (!csv::is_line_end(*(at = end_of_plain_text(at, '\n')))) ++at;
  return at;
}

bool opens_long_string(std::string_view line) {
  return line.find(R"(""")") != std::string_view::npos || line.find("'''") != std::string_view::npos;
}

}  // namespace

LineChunk read_line_chunk(std::string_view text, const TurtleSettings& settings, GraphBuilder graph) {
  LineChunk chunk;
  LineParser parser(settings.graphs, graph);
  // False if the line is broken. It includes its line end.
  const auto read_slowly = [&](std::string_view line) {
    try {
      Lexer lexer(line, chunk.lines);
      parser.add(lexer);
      if (settings.strict && lexer.bad_comment()) throw SyntaxError(*lexer.bad_comment());
      return true;
    } catch (const SyntaxError& error) {
      Lexer lexer(line, chunk.lines);
      if (!settings.strict && try_turtle_statements(lexer, settings, graph)) {
        if (chunk.turtle_lines++ == 0) chunk.first_turtle_line = chunk.lines;
        return true;
      }
      graph.add_broken(chunk.lines, error.cause(), std::string(line.substr(0, line.size() - 1)));
      return false;
    }
  };

  const bool all_utf8 = is_utf8(text);
  const char* const last = text.data() + text.size();
  for (const char* at = text.data(); at < last;) {
    ++chunk.lines;
    const char* end = all_utf8 || is_utf8({at, end_of_line(at)}) ? parser.add_plain(at, chunk.lines) : nullptr;
    if (end == nullptr) {
      end = end_of_line(at);
      if (!read_slowly({at, end + 1}) && settings.strict) break;
    }
    at = end + (end[0] == '\r' && end + 1 < last && end[1] == '\n' ? 2 : 1);
  }
  chunk.has_quads = parser.met_quad();
  chunk.content = std::move(graph).finish();
  return chunk;
}

bool belong_to_turtle(std::span<const BrokenRow> lines, const TurtleSettings& settings, const Context& context) {
  constexpr std::size_t most_tried = 1000;
  // Between the lines of one statement there may be a few blank ones or comments, and anything inside a long string.
  constexpr std::uint64_t widest_gap = 4;
  lines = lines.first(std::min(lines.size(), most_tried));
  Buffer<char> run;
  bool in_string = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    run.append(lines[i].text);
    run.push_back('\n');
    in_string = in_string || opens_long_string(lines[i].text);
    if (i + 1 < lines.size() && (in_string || lines[i + 1].line - lines[i].line <= widest_gap)) continue;
    Lexer lexer({run.data(), run.size()});
    GraphBuilder ignored(settings.file, "");
    if (parse_turtle(lexer, settings, ignored, context).needs_turtle) return true;
    run.clear();
  }
  return false;
}

}  // namespace limno::rdf
