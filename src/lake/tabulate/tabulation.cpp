#include "lake/tabulate/tabulation.h"

#include <algorithm>
#include <functional>

#include "lake/tabulate/class_tables.h"

namespace limno::lake {
namespace {

void write_predicate_tables(const Statements& statements, std::size_t min_rows, LakeWriter& writer,
                            const Context& context) {
  Buffer<std::uint32_t> predicates;
  for (const RowId triple : statements.distinct()) predicates.push_back(statements.predicate_of(triple));
  const GroupedRows triples_of(statements.distinct(), predicates, statements.predicates().size());

  Buffer<RowId> largest_first = rows_below(triples_of.size());
  std::ranges::sort(largest_first, std::greater(), [&](RowId predicate) { return triples_of[predicate].size(); });
  parallel_for(context, largest_first.size(), [&](std::size_t task, unsigned /*worker*/) {
    const std::span<const RowId> triples = triples_of[largest_first[task]];
    if (triples.size() < min_rows) return;
    const auto& [term, name] = statements.predicates()[largest_first[task]];
    TabulatedFile file{.name = name, .columns = {{.name = std::string(subject_heading)}, {name, bare_term(term)}}};
    std::vector<ColumnPtr> columns = {statements.subjects(triples), statements.objects(triples)};
    if (ColumnPtr languages = statements.languages(triples); languages->nulls < languages->size) {
      file.columns.push_back({.name = name + "_language"});
      columns.push_back(std::move(languages));
    }
    writer.write(std::move(file), columns);
    writer.hold(triples);
  });
}

}  // namespace

Tabulation tabulate_graph(const Table& graph, const TabulateSettings& settings, const std::filesystem::path& folder,
                          const Context& context) {
  if (graph.rows == 0) return {};
  const Statements statements(graph, context);
  LakeWriter writer(folder, graph.rows, context);
  std::size_t narrowed = 0;
  if (settings.shape == LakeShape::binary) {
    write_predicate_tables(statements, settings.min_rows, writer, context);
  } else {
    narrowed = write_class_tables(statements, settings, writer, context);
  }
  Tabulation tabulation = std::move(writer).finish(statements.distinct().size());
  tabulation.narrowed_classes = narrowed;
  return tabulation;
}

}  // namespace limno::lake
