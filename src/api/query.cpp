#include "limno/query.h"

#include <fmt/format.h>

#include "api/file_guard.h"
#include "api/graph_inputs.h"
#include "api/run_job.h"
#include "engine/derive/graph_union.h"
#include "engine/derive/term_cells.h"
#include "engine/engine.h"
#include "io/rdf/graph_builder.h"
#include "io/table_writer.h"
#include "report/query_report.h"
#include "rules/sparql/doubts.h"
#include "rules/sparql/lower.h"
#include "rules/sparql/parse.h"
#include "rules/sparql/value_keys.h"
#include "rules/text_file.h"
#include "table/used_texts.h"

namespace limno {
namespace {

constexpr GraphJobWords query_words{.verb = "query", .noun = "a query", .outcome = "the query was not run"};

// Mistakes in the query are told before any data is read, except for a prefix that the data may yet declare.
void vet(const SourceText& text, const sparql::Prologue& prologue) {
  try {
    sparql::parse_query(text, prologue);
  } catch (const Error& error) {
    if (error.diagnostic().code != "unknown-prefix") throw;
  }
}

TablePtr solve(const sparql::Query& query, const std::vector<TablePtr>& graphs, const GraphFacts& facts, const Job& job,
               QueryReport& report) {
  ir::Program program;
  const ir::RelationId graph = add_graph_union(graphs, program);
  const ir::RelationId solutions = sparql::lower(query, graph, facts, program, job.now);
  sparql::sharpen_value_keys(program, graph + 1, graphs, job.context);
  job.context.progress("answering the query", 0, 0);
  Engine engine(program, graphs, job.context);
  TablePtr answer = engine.table(solutions);
  const sparql::Doubts doubts = sparql::find_doubts(query, *engine.table(graph), *answer, job.context);
  if (!doubts.likely_typo) return answer;
  for (const std::string& doubt : doubts.texts) report.remarks.push_back("the query " + doubt);
  return answer;
}

// CSV has no types, so it takes each text to the letter.
void write_solutions(const std::filesystem::path& path, const Table& solutions, const Context& context) {
  if (solutions.schema.empty()) {
    throw Error({.code = "no-columns",
                 .message = fmt::format("the query selects no variable, so {} would have no column", path.string()),
                 .hint = "select a variable, or leave out -o"});
  }
  if (table_format(path) != TableFormat::csv) {
    return write_table(path, type_terms(solutions, context), CellStyle::faithful, context);
  }
  Table texts{.rows = solutions.rows, .schema = solutions.schema};
  for (const ColumnPtr& column : solutions.columns) texts.columns.push_back(share(term_texts(*column)));
  write_table(path, texts, CellStyle::faithful, context);
}

bool looks_like_file_name(std::string_view query) {
  return (query.ends_with(".rq") || query.ends_with(".sparql")) && query.find('{') == std::string_view::npos;
}

void run_query(const QueryOptions& options, const Job& job, QueryReport& report) {
  const Stopwatch watch;
  if (!options.output.empty()) table_format(options.output);
  const std::vector<SourceSpec> specs = graph_specs(options.data, options.with, query_words);
  FileGuard guard;
  for (const SourceSpec& spec : specs) guard.protect(spec);

  SourceText text{"--sparql", options.sparql};
  sparql::Prologue prologue{.base = specs.front().options.base.value_or("")};
  if (options.sparql.starts_with('@')) {
    text.name = options.sparql.substr(1);
    text.text = read_text_file(text.name, {}, job.context.loans);
    prologue.base = rdf::base_iri(text.name, specs.front());
    guard.protect(text.name, "the query");
  } else if (looks_like_file_name(options.sparql)) {
    throw Error({.code = "syntax",
                 .message = fmt::format("'{}' looks like the name of a file, and not a query", options.sparql),
                 .hint = fmt::format("to read the query from it, write --sparql @{}", options.sparql)});
  }
  if (!options.output.empty()) guard.claim(options.output);
  vet(text, prologue);

  const std::vector<TablePtr> graphs = read_graphs(specs, query_words, job.context, report.sources, report);
  const GraphFacts facts = united_facts(graphs);
  prologue.prefixes = facts.prefixes;
  const sparql::Query query = sparql::parse_query(text, prologue);
  const TablePtr solutions = solve(query, graphs, facts, job, report);

  if (!options.output.empty()) {
    write_solutions(options.output, *solutions, job.context);
    report.output = options.output.string();
  }
  Solutions kept{.size = solutions->rows, .prefixes = query.prefixes};
  for (ColumnId id = 0; id < solutions->schema.size(); ++id) {
    kept.variables.push_back(solutions->schema[id].name);
    // So that the result does not keep the graph's terms alive.
    kept.columns.push_back(compact_texts(*solutions->columns[id], std::identity(), job.context));
  }
  report.solutions = std::move(kept);
  report.seconds = watch.seconds();
}

}  // namespace

Result query(const QueryOptions& options) {
  const auto report = std::make_shared<QueryReport>();
  return run_job(options.job, report, [&](const Job& job) { run_query(options, job, *report); });
}

}  // namespace limno
