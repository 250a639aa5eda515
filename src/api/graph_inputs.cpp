#include "api/graph_inputs.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "api/broken_rows.h"
#include "api/data_names.h"
#include "io/location.h"
#include "io/rdf/graph_builder.h"
#include "rules/derivation.h"
#include "rules/with_flags.h"

namespace limno {

std::vector<SourceSpec> graph_specs(std::span<const Data> data, std::span<const std::string> with,
                                    const GraphJobWords& words) {
  if (data.empty()) {
    throw Error({.code = "no-path",
                 .message = fmt::format("there is no data to {}", words.verb),
                 .hint = "name a file, folder, glob or URL"});
  }
  const ReadOptions read = parse_with_flags(with);
  std::vector<SourceSpec> specs;
  for (const Data& one : data) {
    SourceSpec spec = spec_of(one);
    spec.options = read;
    // Blank nodes are labelled after their source, so no two may have one name.
    const auto has_name = [&](const SourceSpec& other) {
      return rdf::blank_scope(other.name, 0, 1) == rdf::blank_scope(spec.name, 0, 1);
    };
    while (std::ranges::any_of(specs, has_name)) spec.name += fmt::format("_{}", specs.size() + 1);
    specs.push_back(std::move(spec));
  }
  return specs;
}

std::vector<TablePtr> read_graphs(std::span<const SourceSpec> specs, const GraphJobWords& words, const Context& context,
                                  std::vector<SourceReport>& sources, Report& report) {
  std::vector<TablePtr> graphs;
  for (const SourceSpec& spec : specs) {
    const Source source = read_source(spec, {.all = true}, context);
    if (!source.table->graph) {
      throw Error(
          {.code = "not-a-graph",
           .message = fmt::format("{} is a table, and {} needs a graph", without_secrets(spec.location), words.noun),
           .hint = "to read its cells as triples, add --with 'as = \"graph\"'"});
    }
    for (const SourceNote& note : sources.emplace_back(describe_source(spec.name, source)).notes) {
      report.remarks.push_back(note.text);
    }
    refuse_broken_rows(source, spec.options, OptionsIn::flag, words.outcome);
    graphs.push_back(source.table);
  }
  return graphs;
}

ir::RelationId add_graph_union(std::span<const TablePtr> graphs, ir::Program& program) {
  ir::GraphUnion all;
  for (const TablePtr& graph : graphs) {
    all.graphs.push_back(static_cast<ir::RelationId>(program.relations.size()));
    program.relations.push_back({.name = graph->name, .schema = graph->schema});
  }
  if (graphs.size() > 1) {
    program.relations.push_back(
        {.schema = graphs.front()->schema, .derivation = std::make_shared<const ir::Derivation>(ir::Derivation{all})});
  }
  return static_cast<ir::RelationId>(program.relations.size() - 1);
}

}  // namespace limno
