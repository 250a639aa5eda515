#include "cluster/views/graph_doubts.h"

#include <algorithm>
#include <set>

#include "cluster/pieces/encoding.h"
#include "cluster/pieces/shape_wire.h"
#include "table/term.h"

namespace limno::cluster {
namespace {

// Beyond the names in the query. The others serve only to suggest what a misspelt one should be.
constexpr std::size_t most_names_from_task = 10'000;

std::vector<std::string> iris_in(std::span<const ir::Relation> lowered) {
  std::set<std::string> iris;
  const auto visit = [&](const ir::Expr& node) {
    if (node.op == ir::Op::literal && node.value.text.starts_with('<')) iris.insert(node.value.text);
  };
  for (const ir::Relation& relation : lowered) {
    for (const ir::Select& select : relation.selects) {
      for (const ir::Exprs* exprs : {&select.from.conditions, &select.outputs}) {
        for (const ir::ExprPtr& expr : *exprs) ir::walk(*expr, visit);
      }
    }
  }
  return {iris.begin(), iris.end()};
}

// A row for each term that is wanted in that place, and not among those `seen`.
class TermSampler {
 public:
  TermSampler(const Column& terms, std::set<std::string, std::less<>>& seen, std::span<const std::string> named)
      : terms_(terms), seen_(seen), named_(named), states_(Buffer<Known>::zeroed(terms.dictionary->size())) {}

  std::string_view term(RowId row) const { return (*terms_.dictionary)[static_cast<std::size_t>(terms_.ints[row])]; }

  bool takes(RowId row, bool is_vocabulary) {
    Known& known = states_[static_cast<std::size_t>(terms_.ints[row])];
    if (known == Known::settled || (known == Known::unnamed && !is_vocabulary)) return false;
    const bool is_named = std::ranges::binary_search(named_, term(row), std::less<>());
    known = is_named || is_vocabulary ? Known::settled : Known::unnamed;
    return (is_named || (is_vocabulary && seen_.size() < most_names_from_task)) && seen_.emplace(term(row)).second;
  }

 private:
  enum class Known : std::uint8_t { nothing, unnamed, settled };

  const Column& terms_;
  std::set<std::string, std::less<>>& seen_;
  std::span<const std::string> named_;
  Buffer<Known> states_;
};

// One row, or none, whose columns are null where all of theirs are.
Table stand_in_for(const TypedSolutions& solutions) {
  Table table{.rows = std::min<std::uint64_t>(solutions.view.shape.rows, 1)};
  for (const bool is_bound : solutions.is_bound) {
    table.columns.push_back(share({.size = table.rows, .nulls = is_bound ? 0 : table.rows}));
  }
  return table;
}

}  // namespace

void sample_vocabulary(Task& task) {
  const auto shapes = task.arguments.get<std::vector<Shape>>();
  const auto graph = task.arguments.get<ir::RelationId>();
  const auto named = task.arguments.get<std::vector<std::string>>();
  std::set<std::string, std::less<>> seen_predicates;
  std::set<std::string, std::less<>> seen_objects;
  for (const RecordView& record : task.input.records) {
    const Piece piece = decode_piece(record.bytes, shapes, graph);
    TermSampler predicates(*piece.table->columns[predicate_column], seen_predicates, named);
    TermSampler objects(*piece.table->columns[object_column], seen_objects, named);
    Buffer<RowId> rows;
    for (RowId row = 0; row < piece.rows(); ++row) {
      const bool has_new_predicate = predicates.takes(row, true);
      if (objects.takes(row, predicates.term(row) == rdf_type_term) || has_new_predicate) rows.push_back(row);
    }
    if (rows.empty()) continue;
    PieceEncoder(piece, {.columns = {predicate_column, object_column}, .origins = false})
        .encode(rows, [&](std::string bytes) { task.output.record(0, std::move(bytes)); });
  }
}

sparql::Doubts doubts_of_view(Cluster& cluster, const sparql::Query& query, std::span<const ir::Relation> lowered,
                              Shapes shapes, ir::RelationId graph, Dataset triples, const TypedSolutions& solutions,
                              const Context& context) {
  std::vector<Record> records;
  const bool may_be_empty = solutions.view.shape.rows == 0 || std::ranges::count(solutions.is_bound, false) > 0 ||
                            (query.select.grouped && query.select.group_by.empty());
  if (may_be_empty) {
    const std::string task =
        make_task("sample-vocabulary", std::vector(shapes.begin(), shapes.end()), graph, iris_in(lowered));
    records = cluster.collect(cluster.map(triples, task), "looking for misspelt names in " + solutions.view.shape.name);
  }
  std::vector<std::string_view> bytes;
  for (const Record& record : records) bytes.push_back(record.bytes);
  return sparql::find_doubts(query, *stack_records(bytes, shapes, graph, context).table, stand_in_for(solutions),
                             context);
}

}  // namespace limno::cluster
