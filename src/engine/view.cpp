#include "engine/view.h"

#include <algorithm>

#include "engine/expression/aggregate.h"
#include "engine/join/grouping.h"
#include "engine/join/pair_keys.h"
#include "engine/plan/query.h"
#include "engine/plan/subquery.h"
#include "engine/select.h"
#include "table/concatenate.h"

namespace limno {
namespace {

// What one select gives.
struct Part {
  Tuples answers;
  Buffer<RowId> row_of_answer;  // no_row for one that `distinct` dropped
  std::size_t rows = 0;
  std::vector<ColumnPtr> columns;
};

// Makes `rows` an item for each group, and returns the outputs with their aggregates computed.
ir::Exprs fold_groups(const ir::Select& select, Part& part, Tuples& rows, Runtime& runtime) {
  Grouping grouping = group_items(select.group_by, part.answers, runtime);
  part.row_of_answer = std::move(grouping.group_of_item);
  rows = select.group_by.empty() ? Tuples{.size = 1} : part.answers.take(share(std::move(grouping.first_items)));
  ir::Exprs outputs;
  for (const ir::ExprPtr& output : select.outputs) {
    outputs.push_back(ir::rewrite(output, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
      if (!ir::is_aggregate(node->op) || node->query) return nullptr;
      const auto aggregator = Aggregator::create(*node, rows.size, runtime.context);
      if (part.answers.size > 0)
        aggregator->add(aggregate_argument(*node, part.answers, runtime).get(), part.row_of_answer);
      return attach_column(rows, aggregator->finish());
    }));
  }
  return outputs;
}

// A row keeps the lineage of its first witness.
void drop_repeats(Part& part, Runtime& runtime) {
  const Grouping grouping = group_rows(part.columns, part.rows, runtime);
  for (RowId& row : part.row_of_answer) {
    const RowId group = grouping.group_of_item[row];
    row = grouping.first_items[group] == row ? group : no_row;
  }
  for (ColumnPtr& column : part.columns) column = share(column->take(grouping.first_items));
  part.rows = grouping.first_items.size();
}

Part compute_part(const ir::Select& select, std::span<const Inputs> joins, Runtime& runtime) {
  Part part{all_answers(select.from.conditions, joins, runtime)};
  Tuples rows = part.answers;
  ir::Exprs outputs = select.outputs;
  if (select.grouped) {
    outputs = fold_groups(select, part, rows, runtime);
  } else {
    part.row_of_answer = rows_below(rows.size);
  }
  part.rows = rows.size;
  for (const ir::ExprPtr& output : outputs) part.columns.push_back(column_of(output, rows, runtime));
  if (select.distinct) drop_repeats(part, runtime);
  return part;
}

void add_lineage(const Part& part, std::span<const ir::Atom> atoms, Lineage& lineage) {
  lineage.offsets.reserve(lineage.offsets.size() + part.rows);
  auto next = Buffer<std::uint64_t>::zeroed(part.rows);
  for (const RowId row : part.row_of_answer) {
    if (row != no_row) next[row] += atoms.size();
  }
  for (std::uint64_t& place : next) {
    const std::uint64_t begin = lineage.offsets.back();
    lineage.offsets.push_back(begin + std::exchange(place, begin));
  }
  lineage.rows.resize(lineage.offsets.back());
  for (std::size_t answer = 0; answer < part.answers.size; ++answer) {
    const RowId row = part.row_of_answer[answer];
    for (std::size_t i = 0; row != no_row && i < atoms.size(); ++i) {
      lineage.rows[next[row]++] = {atoms[i].relation, part.answers.bindings[i].row(answer)};
    }
  }
}

Table unite_selects(const ir::Relation& view, bool traced, Runtime& runtime) {
  Table table{.name = view.name, .schema = view.schema};
  if (traced) table.lineage.emplace(Lineage()).offsets.push_back(0);
  std::vector<std::vector<ColumnPtr>> pieces(view.schema.size());
  for (const ir::Select& select : view.selects) {
    const Inputs inputs = inputs_of(select.from.atoms, runtime);
    const Part part = compute_part(select, {&inputs, 1}, runtime);
    check_join_size(table.rows += part.rows);
    if (traced) add_lineage(part, select.from.atoms, *table.lineage);
    for (std::size_t i = 0; i < pieces.size(); ++i) pieces[i].push_back(part.columns[i]);
  }
  for (const std::vector<ColumnPtr>& column : pieces) table.columns.push_back(concatenate(column));
  return table;
}

}  // namespace

Table compute_view(const ir::Relation& view, Runtime& runtime) { return unite_selects(view, true, runtime); }
Table compute_rows(const ir::Relation& view, Runtime& runtime) { return unite_selects(view, false, runtime); }

Table compute_select(const ir::Select& select, std::span<const Inputs> joins, Runtime& runtime) {
  Part part = compute_part(select, joins, runtime);
  Table table{.rows = part.rows, .columns = std::move(part.columns), .lineage = Lineage()};
  table.lineage->offsets.push_back(0);
  add_lineage(part, select.from.atoms, *table.lineage);
  return table;
}

Tuples all_answers(const ir::Exprs& conditions, std::span<const Inputs> joins, Runtime& runtime) {
  std::vector<Tuples> chunks;
  std::size_t size = 0;
  for (const Inputs& inputs : joins) {
    list_answers(conditions, inputs, runtime, [&](const Tuples& chunk) {
      check_join_size(size += chunk.size);
      chunks.push_back(chunk);
      return true;
    });
  }
  if (!chunks.empty()) return concatenate(chunks);
  Tuples none;
  for (const Tuples& input : joins.front()) none = beside(std::move(none), input.take(share(Buffer<RowId>())));
  return none;
}

std::vector<ir::RelationId> relations_read(const ir::Query& query, const ir::Exprs& more) {
  std::vector<ir::RelationId> relations;
  const auto add_atoms = [&](const ir::Query& inner) {
    for (const ir::Atom& atom : inner.atoms) {
      if (std::ranges::find(relations, atom.relation) == relations.end()) relations.push_back(atom.relation);
    }
  };
  add_atoms(query);
  for (const ir::Exprs* exprs : {&query.conditions, &more}) {
    for (const ir::ExprPtr& expr : *exprs) {
      ir::walk(*expr, [&](const ir::Expr& node) {
        if (node.query) add_atoms(*node.query);
      });
    }
  }
  return relations;
}

}  // namespace limno
