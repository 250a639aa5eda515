#include "engine/derive/graph_union.h"

#include <algorithm>
#include <numeric>

#include "engine/derive/derive.h"
#include "engine/join/grouping.h"
#include "engine/plan/inputs.h"
#include "table/merge_dictionaries.h"
#include "table/used_texts.h"

namespace limno {
namespace {

// Makes those columns of `all`, which share a dictionary in it as they do in each graph.
void unite_terms(std::span<const TablePtr> graphs, std::initializer_list<ColumnId> ids, Table& all,
                 const Context& context) {
  std::vector<DictionaryPtr> dictionaries;
  for (const TablePtr& graph : graphs) dictionaries.push_back(graph->columns[*ids.begin()]->dictionary);
  const MergedDictionaries merged = merge_dictionaries(std::move(dictionaries), context);
  for (const ColumnId id : ids) {
    Column whole{.size = all.rows};
    Buffer<std::uint32_t> codes;
    codes.reserve(all.rows);
    for (std::size_t graph = 0; graph < graphs.size(); ++graph) {
      context.check_cancelled();
      const Column& part = *graphs[graph]->columns[id];
      part.ints.visit([&](const auto* own) {
        for (std::size_t row = 0; row < part.size; ++row) codes.push_back(merged.codes_of(graph)[own[row]]);
      });
      for (std::size_t row = 0; id == graph_column && row < part.size; ++row) whole.states.push_back(part.state(row));
    }
    whole.count_states();
    set_texts(whole, codes, merged.dictionary);
    all.columns[id] = share(std::move(whole));
  }
}

}  // namespace

GraphFacts united_facts(std::span<const TablePtr> graphs) {
  GraphFacts facts;
  for (const TablePtr& table : graphs) {
    for (const Prefix& prefix : table->graph->prefixes) {
      if (std::ranges::count(facts.prefixes, prefix.name, &Prefix::name) == 0) facts.prefixes.push_back(prefix);
    }
    facts.has_named_graphs = facts.has_named_graphs || table->graph->has_named_graphs;
    facts.separate_graphs = facts.separate_graphs || table->graph->separate_graphs;
  }
  return facts;
}

Table unite_graphs(const ir::GraphUnion& united, Runtime& runtime) {
  std::vector<ir::RelationId> ids;
  std::vector<TablePtr> graphs;
  Table all;
  for (const ir::RelationId id : united.graphs) {
    if (std::ranges::count(ids, id) > 0) continue;
    ids.push_back(id);
    check_join_size(all.rows += graphs.emplace_back(runtime.tables[id])->rows);
  }
  all.schema = graphs.front()->schema;
  all.graph = std::make_shared<const GraphFacts>(united_facts(graphs));
  all.columns.resize(all.schema.size());
  unite_terms(graphs, {subject_column, object_column}, all, runtime.context);
  unite_terms(graphs, {predicate_column}, all, runtime.context);
  unite_terms(graphs, {graph_column}, all, runtime.context);

  const Grouping grouping = group_rows(all.columns, all.rows, runtime);
  Lineage& lineage = all.lineage.emplace(
      Lineage{Buffer<std::uint64_t>::zeroed(grouping.first_items.size() + 1), Buffer<RowRef>(all.rows)});
  for (const RowId statement : grouping.group_of_item) ++lineage.offsets[statement];
  std::inclusive_scan(lineage.offsets.begin(), lineage.offsets.end(), lineage.offsets.begin());
  for (std::size_t graph = graphs.size(), item = all.rows; graph-- > 0;) {
    for (auto row = static_cast<RowId>(graphs[graph]->rows); row-- > 0;) {
      lineage.rows[--lineage.offsets[grouping.group_of_item[--item]]] = {ids[graph], row};
    }
  }
  if (grouping.first_items.size() == all.rows) return all;
  all.rows = grouping.first_items.size();
  for (ColumnPtr& column : all.columns) column = share(column->take(grouping.first_items));
  return all;
}

}  // namespace limno
