#include "io/rdf/write_graph.h"

#include <fmt/format.h>

#include <vector>

#include "base/diagnostic.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/output_file.h"
#include "table/graph.h"

namespace limno::rdf {
namespace {

std::string extension_of(const std::filesystem::path& path) { return ascii_lower(path.extension().native()); }

void append_statement(std::string& out, const Table& table, std::size_t row) {
  for (const ColumnPtr& column : table.columns) {
    if (column->state(row) != State::value) continue;
    out += (*column->dictionary)[static_cast<std::size_t>(column->ints[row])];
    out += ' ';
  }
  out += ".\n";
}

}  // namespace

bool is_graph_output(const std::filesystem::path& path) {
  if (is_lent(path)) return false;
  return extension_of(path) == ".nt" || extension_of(path) == ".nq";
}

void write_graph(const std::filesystem::path& path, const Table& table, const Context& context) {
  if (!table.graph) {
    throw Error({.code = "not-a-graph",
                 .message = fmt::format("{} holds triples, but {} is a table", path.string(), table.name),
                 .hint = R"(turn its rows into triples with --with 'as = "graph"')"});
  }
  if (table.graph->has_named_graphs && extension_of(path) == ".nt") {
    throw Error({.code = "named-graphs",
                 .message = fmt::format("{} has named graphs, whose names {} would lose", table.name, path.string()),
                 .hint = "end its name in .nq"});
  }
  constexpr std::size_t task_rows = 4096;
  OutputFile file(path);
  std::vector<std::string> texts(std::size_t{4} * context.threads);
  for (std::size_t first = 0; first < table.rows; first += texts.size() * task_rows) {
    parallel_for(context, texts.size(), [&](std::size_t task, unsigned) {
      std::string text = std::move(texts[task]);
      text.clear();
      const std::size_t begin = first + task * task_rows;
      for (std::size_t row = begin; row < std::min(table.rows, begin + task_rows); ++row)
        append_statement(text, table, row);
      texts[task] = std::move(text);
    });
    for (const std::string& text : texts) file.write(text);
  }
  file.commit();
}

}  // namespace limno::rdf
