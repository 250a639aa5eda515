#include "api/graph_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/lineage.h"
#include "rules/derivation.h"
#include "rules/sparql/english.h"
#include "rules/sparql/graph_view.h"
#include "rules/sparql/lower.h"
#include "rules/sparql/value_keys.h"

namespace limno {
namespace {

ir::RelationId append(ir::Program& program, std::string name, Schema schema, ir::Derivation derivation) {
  program.relations.push_back({.name = std::move(name),
                               .schema = std::move(schema),
                               .derivation = std::make_shared<const ir::Derivation>(std::move(derivation))});
  return static_cast<ir::RelationId>(program.relations.size() - 1);
}

}  // namespace

ComputedGraphView describe_graph_view(const syntax::View& view, const sparql::Doubts& doubts) {
  ComputedGraphView computed{.english = sparql::english_sentence(view), .likely_typo = doubts.likely_typo};
  for (const std::string& doubt : doubts.texts) computed.doubts.push_back(fmt::format("{} {}", view.name.text, doubt));
  return computed;
}

void GraphViews::list_tables(const ir::Program& program) {
  for (std::size_t id = loaded_.tables.size(); id < program.relations.size(); ++id) {
    const ir::Relation& relation = program.relations[id];
    const auto source = std::ranges::find(loaded_.sources, relation.name, &LoadedSource::name);
    const bool read = relation.is_source() && source != loaded_.sources.end();
    loaded_.tables.push_back(read ? source->source.table : nullptr);
  }
}

void require_graph(const syntax::Name& name, const ir::Relation& relation, bool holds_triples) {
  if (relation.is_source() && holds_triples) return;
  throw Error({.code = "not-a-graph",
               .where = name.where,
               .message = fmt::format("SPARQL reads a graph, and '{}' is a {}", name.text,
                                      relation.is_source() ? "table" : "view"),
               .hint = relation.is_source() ? R"(to read its rows as triples, give its source `with as = "graph"`)"
                                            : "name the source of the graph, or read the view with 'select'"});
}

void GraphViews::compute(ir::RelationId id, const ir::Program& program) {
  list_tables(program);
  Engine engine(program, loaded_.tables, job_.context);
  gather_tables(engine, program, id, loaded_.tables);
}

ir::RelationId GraphViews::unite(std::span<const ir::RelationId> sources, ir::Program& program) {
  if (sources.size() == 1) return sources.front();
  const std::vector<ir::RelationId> graphs(sources.begin(), sources.end());
  if (const auto known = unions_.find(graphs); known != unions_.end()) return known->second;
  const ir::RelationId id = append(program, "", program.relations[graphs.front()].schema, {ir::GraphUnion{graphs}});
  compute(id, program);
  return unions_[graphs] = id;
}

void GraphViews::add(const syntax::View& view, std::span<const ir::RelationId> sources, ir::Program& program) {
  list_tables(program);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const TablePtr& table = loaded_.tables[sources[i]];
    require_graph(view.graph->sources[i], program.relations[sources[i]], table && table->graph);
  }
  std::size_t sound = program.relations.size();
  std::optional<Diagnostic> error = attempt([&] {
    job_.context.progress("computing " + view.name.text, 0, 1);
    const sparql::Query& query = view.graph->query;
    const ir::RelationId graph = unite(sources, program);
    sound = program.relations.size();
    const TablePtr triples = loaded_.tables[graph];
    const ir::RelationId solutions = sparql::lower(query, graph, *triples->graph, program, job_.now);
    sparql::sharpen_value_keys(program, static_cast<ir::RelationId>(sound), {&triples, 1}, job_.context);
    ir::settle_ties(program, static_cast<ir::RelationId>(sound));
    const ir::RelationId id =
        append(program, view.name.text, program.relations[solutions].schema, {ir::Cells{solutions}});
    compute(id, program);
    program.relations[id].schema = loaded_.tables[id]->schema;

    loaded_.graph_views[id] =
        describe_graph_view(view, sparql::find_doubts(query, *triples, *loaded_.tables[solutions], job_.context));
  });
  if (!error) return;
  program.relations.resize(sound);
  loaded_.tables.resize(sound);
  if (!error->where.file) error->where = view.name.where;
  throw Error(*std::move(error));
}

}  // namespace limno
