#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "io/csv/chunk_reader.h"
#include "io/rdf/line_chunk.h"
#include "io/rewrite/splices.h"
#include "table/graph.h"

namespace limno::rewrite {
namespace {

constexpr std::size_t statement_chunk_bytes = std::size_t{1} << 20U;

using Statement = std::array<std::string_view, 4>;

Statement statement_at(const Table& graph, RowId row) {
  Statement terms;
  for (ColumnId id = 0; id < terms.size(); ++id) {
    const Column& column = *graph.columns[id];
    if (column.state(row) == State::value) terms[id] = (*column.dictionary)[static_cast<std::size_t>(column.ints[row])];
  }
  return terms;
}

// Both for a line that is known to be N-Triples or N-Quads.
std::size_t start_of_term(std::string_view line, std::size_t at) { return line.find_first_not_of(" \t", at); }

std::size_t end_of_term(std::string_view line, std::size_t at) {
  if (line[at] == '<') return line.find('>', at) + 1;
  if (line[at] == '"') {
    for (++at; line[at] != '"'; ++at) at += line[at] == '\\' ? 1 : 0;
    const std::size_t mark = start_of_term(line, ++at);
    if (line[mark] == '^') return line.find('>', mark) + 1;
    if (line[mark] != '@') return at;
    return line.find_first_of(" \t<_.", mark);
  }
  // A label may hold full stops, but not end with one.
  const std::size_t end = line.find_first_of(" \t<#\r\n", at);
  return line.find_last_not_of('.', end - 1) + 1;
}

class StatementEditor {
 public:
  StatementEditor(const FileJob& job, bool quads, Encoding encoding)
      : job_(job),
        splices_(job, std::move(encoding)),
        settings_{job.input.name(), rdf::base_iri(job.input.name(), job.request.spec), quads,
                  job.request.options.strict},
        graph_(job.input.name(),
               rdf::blank_scope(job.request.spec.name, job.index, job.table().origins.files().size())) {
    for (Edit* edit : job.edits) {
      const Statement statement = statement_at(job.table(), edit->row);
      edits_.emplace(statement, edit);
      subjects_.insert(statement[subject_column]);
    }
  }

  bool run() && {
    const Context& context = job_.request.context;
    const StreamPtr stream = decoded_stream(job_.input, splices_.encoding());
    csv::ChunkReader reader("", *stream, {.quote = std::nullopt}, statement_chunk_bytes);
    Buffer<char> bytes;
    for (std::uint64_t offset = 0; const auto number = reader.next(bytes); offset += bytes.size()) {
      context.check_cancelled();
      const std::string_view text(bytes.data(), bytes.size());
      const rdf::LineChunk chunk = rdf::read_line_chunk(text, settings_, graph_.stretch(*number));
      if (!chunk.has_quads && rdf::belong_to_turtle(chunk.content.broken, settings_, context)) refuse_turtle();
      std::size_t at = 0;
      std::uint64_t line = 1;
      for (const auto& [wanted, edit] : lines_to_edit(*chunk.content.graph)) {
        for (; line < wanted; ++line) at = csv::past_line_end(text, at);
        edit_line(text.substr(at, csv::past_line_end(text, at) - at), offset + at, *edit);
      }
    }
    for (const Edit* edit : job_.edits) {
      if (edit->row - job_.first_row() < job_.rows() && !met_.contains(edit)) refuse_turtle();
    }
    return splices_.write();
  }

 private:
  [[noreturn]] void refuse_turtle() const {
    throw NotRewritable(job_.input.name() + " holds Turtle, which cannot be edited in place");
  }

  std::map<std::uint64_t, Edit*> lines_to_edit(const rdf::FileGraph& graph) const {
    std::map<std::uint64_t, Edit*> lines;
    for (const rdf::TripleBlock& block : graph.blocks) {
      const Dictionary& nodes = *block.nodes;
      for (const rdf::CodedStatement& coded : block.statements) {
        if (!subjects_.contains(nodes[coded.subject])) continue;
        const auto found = edits_.find({nodes[coded.subject], (*block.predicates)[coded.predicate], nodes[coded.object],
                                        (*block.graphs)[coded.graph]});
        if (found != edits_.end()) lines.emplace(block.lines_before + coded.line, found->second);
      }
    }
    return lines;
  }

  void edit_line(std::string_view line, std::uint64_t offset, const Edit& edit) {
    if (rdf::read_line_chunk(line, settings_, graph_.stretch(0)).turtle_lines > 0) refuse_turtle();
    met_.insert(&edit);
    if (!edit.column) return splices_.replace(offset, offset + line.size(), {});
    std::size_t begin = start_of_term(line, 0);
    for (ColumnId id = 0; id < object_column; ++id) begin = start_of_term(line, end_of_term(line, begin));
    splices_.replace(offset + begin, offset + end_of_term(line, begin), as_in_file(edit.text));
  }

  // A blank node loses the scope that reading gave it.
  std::string as_in_file(const std::string& term) const {
    if (!term.starts_with("_:")) return term;
    const std::string scope = graph_.blank("");
    if (!term.starts_with(scope)) {
      throw NotRewritable(fmt::format("{} has no name for the blank node {}", job_.input.name(), term));
    }
    return "_:" + term.substr(scope.size());
  }

  const FileJob& job_;
  Splices splices_;
  rdf::TurtleSettings settings_;
  rdf::GraphBuilder graph_;
  std::map<Statement, Edit*> edits_;
  std::unordered_set<std::string_view> subjects_;
  std::unordered_set<const Edit*> met_;
};

}  // namespace

bool rewrite_statements(const FileJob& job, bool quads) {
  std::vector<SourceNote> told_already;
  return StatementEditor(job, quads, evident_encoding(job.input, job.request.spec, told_already).value_or(Encoding()))
      .run();
}

}  // namespace limno::rewrite
