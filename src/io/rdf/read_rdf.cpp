#include "io/rdf/read_rdf.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/text.h"
#include "io/csv/chunk_reader.h"
#include "io/encoding.h"
#include "io/rdf/line_chunk.h"
#include "table/ascii.h"

namespace limno::rdf {
namespace {

// With its dictionaries, a chunk stays in a core's cache.
constexpr std::size_t chunk_bytes = std::size_t{1} << 20U;

// A file as chunks of whole lines in UTF-8, for any number of threads.
class Chunks {
 public:
  Chunks(const Input& input, const ReadRequest& request, const Encoding& encoding)
      : input_(input),
        request_(request),
        stream_(decoded_stream(input, encoding)),
        reader_("", *stream_, {.quote = std::nullopt}, chunk_bytes) {}

  std::optional<std::size_t> next(Buffer<char>& text) {
    request_.context.check_cancelled();
    const std::optional<std::size_t> number = reader_.next(text);
    // Small files are many, and it is they that are counted.
    if (number > 0U) {
      const std::uint64_t done = *number * chunk_bytes;
      const bool knows_total = input_.compression() == Compression::none && done <= input_.stored_size();
      request_.context.progress("reading " + request_.spec.name, done, knows_total ? input_.stored_size() : 0);
    }
    return number;
  }
  void stop() { reader_.stop(); }

  // To be called at the end, with the line that would come next.
  void refuse_overlong_line(std::uint64_t line) const {
    if (!reader_.met_overlong_row()) return;
    throw Error(
        {.code = "limit",
         .message = fmt::format("{}:{}: the line is longer than 64 MiB, which is the limit", input_.name(), line),
         .hint = "put each statement on a line of its own"});
  }

 private:
  const Input& input_;
  const ReadRequest& request_;
  StreamPtr stream_;
  csv::ChunkReader reader_;
};

class Reader {
 public:
  Reader(const Input& input, const ReadRequest& request, GraphBuilder& graph, bool graphs)
      : input_(input),
        request_(request),
        graph_(graph),
        // RDF is UTF-8 by definition, so a stray byte breaks its statement, and does not change how all others are
        // read.
        encoding_(evident_encoding(input, request.spec, graph.notes()).value_or(Encoding())),
        settings_{input.name(), base_iri(input.name(), request.spec), graphs, request.options.strict} {}

  void read_document() {
    Chunks chunks(input_, request_, encoding_);
    Buffer<char> text;
    Lexer lexer("", 1, [&] { return chunks.next(text) ? std::string_view(text.data(), text.size()) : ""; });
    parse_turtle(lexer, settings_, graph_, request_.context);
    chunks.refuse_overlong_line(lexer.line());
    refuse_departure(settings_.graphs ? "TriG" : "Turtle");
  }

  void read_lines() {
    const std::string_view syntax = settings_.graphs ? "N-Quads" : "N-Triples";
    if (read_as_lines(syntax)) return refuse_departure(syntax);
    note(fmt::format("read as {}, since it is not {}", settings_.graphs ? "TriG" : "Turtle", syntax));
    read_document();
  }

 private:
  void note(std::string_view text) {
    graph_.notes().push_back({.text = fmt::format("{}: {}; strict = true refuses that", input_.name(), text)});
  }

  void refuse_departure(std::string_view syntax) const {
    if (!settings_.strict || graph_.broken().empty()) return;
    const BrokenRow& first = graph_.broken().front();
    throw Error({.code = "not-standard",
                 .message = fmt::format("{}:{}: this is not {}: {}", first.file, first.line, syntax, first.cause),
                 .hint = "mend the file, or read it without strict = true"});
  }

  bool is_turtle(const LineChunk& chunk) const {
    if (settings_.strict || chunk.has_quads) return false;
    // Where such lines are the rule, one parser is faster than two.
    const bool mostly_turtle = chunk.turtle_lines > 1000 && chunk.turtle_lines * 4 > chunk.lines;
    return mostly_turtle || belong_to_turtle(chunk.content.broken, settings_, request_.context);
  }

  // False, with nothing added, if the file turns out to be a Turtle document.
  bool read_as_lines(std::string_view syntax) {
    Chunks chunks(input_, request_, encoding_);
    std::map<std::size_t, LineChunk> read;
    std::mutex mutex;
    std::atomic<bool> met_turtle = false;
    const bool is_small = input_.compression() == Compression::none && input_.stored_size() <= chunk_bytes;
    parallel_for(request_.context, is_small ? 1 : request_.context.threads, [&](std::size_t, unsigned) {
      try {
        Buffer<char> text;
        while (const std::optional<std::size_t> number = chunks.next(text)) {
          LineChunk chunk = read_line_chunk({text.data(), text.size()}, settings_, graph_.stretch(*number));
          if (is_turtle(chunk)) met_turtle = true;
          if (met_turtle || (settings_.strict && !chunk.content.broken.empty())) chunks.stop();
          const std::scoped_lock lock(mutex);
          read.emplace(*number, std::move(chunk));
        }
      } catch (...) {
        chunks.stop();
        throw;
      }
    });
    if (met_turtle) return false;

    LineChunk whole;
    GraphBuilder joined = graph_.stretch(0);
    for (auto& [number, chunk] : read) {
      if (whole.turtle_lines == 0) whole.first_turtle_line = whole.lines + chunk.first_turtle_line;
      joined.append(std::move(chunk.content), whole.lines);
      whole.lines += chunk.lines;
      whole.turtle_lines += chunk.turtle_lines;
      whole.has_quads = whole.has_quads || chunk.has_quads;
    }
    whole.content = std::move(joined).finish();
    // A statement may straddle two chunks.
    if (read.size() > 1 && is_turtle(whole)) return false;
    if (!settings_.strict || whole.content.broken.empty()) chunks.refuse_overlong_line(whole.lines + 1);
    if (whole.turtle_lines > 0) {
      note(fmt::format("{} read as Turtle, not being {} ({}line {})",
                       counted(whole.turtle_lines, "line was", "lines were"), syntax,
                       whole.turtle_lines > 1 ? "the first is " : "", whole.first_turtle_line));
    }
    graph_.append(std::move(whole.content), 0);
    return true;
  }

  const Input& input_;
  const ReadRequest& request_;
  GraphBuilder& graph_;
  Encoding encoding_;
  TurtleSettings settings_;
};

// All RDF has an IRI in brackets. What could be past the limit on nesting is left to other readers.
bool may_be_rdf(std::string_view head) {
  const auto openings = std::ranges::count_if(head, [](char c) { return c == '[' || c == '('; });
  return head.find('<') != std::string_view::npos && std::cmp_less_equal(openings, max_turtle_depth);
}

Buffer<char> as_lines(std::string_view head) {
  ascii::consume(head, "\xEF\xBB\xBF");
  auto text = Buffer<char>::copy_of(head);
  text.push_back('\n');
  return text;
}

}  // namespace

void read_ntriples(const Input& input, const ReadRequest& request, GraphBuilder& graph) {
  Reader(input, request, graph, false).read_lines();
}

void read_nquads(const Input& input, const ReadRequest& request, GraphBuilder& graph) {
  Reader(input, request, graph, true).read_lines();
}

void read_turtle(const Input& input, const ReadRequest& request, GraphBuilder& graph) {
  Reader(input, request, graph, false).read_document();
}

void read_trig(const Input& input, const ReadRequest& request, GraphBuilder& graph) {
  Reader(input, request, graph, true).read_document();
}

void read_n3(const Input& input, const ReadRequest& request, GraphBuilder& graph) {
  graph.notes().push_back({.text = input.name() + ": read as Turtle, the part of Notation3 that is RDF"});
  read_turtle(input, request, graph);
}

// In both tests the head may end within a statement, which is then broken.
bool resembles_nquads(std::string_view head) {
  if (!may_be_rdf(head)) return false;
  const Buffer<char> text = as_lines(head);
  const TurtleSettings settings{.graphs = true};
  const LineChunk chunk = read_line_chunk({text.data(), text.size()}, settings, GraphBuilder("", ""));
  const std::vector<BrokenRow>& broken = chunk.content.broken;
  if (!chunk.has_quads && belong_to_turtle(broken, settings, {})) return false;
  const std::vector<TripleBlock>& blocks = chunk.content.graph->blocks;
  if (blocks.empty()) return head.starts_with("<http") && head.find("> <http") < head.find('\n');
  return blocks[0].statements.size() >= broken.size() && (chunk.has_quads || chunk.turtle_lines == 0);
}

bool resembles_trig(std::string_view head) {
  if (!may_be_rdf(head)) return false;
  const Buffer<char> text = as_lines(head);
  Lexer lexer({text.data(), text.size()});
  GraphBuilder graph("", "");
  const TurtleFindings findings = parse_turtle(lexer, {.graphs = true}, graph, {});
  return findings.statements > 0 && findings.statements >= graph.broken().size();
}

}  // namespace limno::rdf
