#include "cluster/views/spread_selects.h"

#include <algorithm>

#include "cluster/views/select_tasks.h"
#include "engine/expression/aggregate.h"

namespace limno::cluster {
namespace {

bool holds_similarity(const ir::Select& select) {
  bool found = false;
  for (const ir::Exprs* exprs : {&select.from.conditions, &select.group_by, &select.outputs}) {
    for (const ir::ExprPtr& expr : *exprs) {
      ir::walk(*expr, [&](const ir::Expr& node) { found = found || node.op == ir::Op::similarity; });
    }
  }
  return found;
}

// The row that a select with aggregates and no keys gives if it has no answer.
ir::Select for_no_answer(const ir::Select& select, const Context& context) {
  ir::Select otherwise;
  for (const ir::ExprPtr& output : select.outputs) {
    otherwise.outputs.push_back(ir::rewrite(output, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
      if (!ir::is_aggregate(node->op) || node->query) return nullptr;
      return ir::literal(Aggregator::create(*node, 1, context)->finish().value(0));
    }));
  }
  return otherwise;
}

Query query_of_select(const ViewOrder& view, const ir::Select& select, Shapes shapes) {
  Query query{.name = view.title, .from = select.from, .outputs = select.outputs};
  if (select.grouped) query.together = select.group_by;
  std::ranges::copy(select.group_by, std::back_inserter(query.outputs));
  // A solution names its triples in full.
  for (const ir::Atom& atom : select.from.atoms) {
    const Shape& shape = shapes[atom.relation];
    if (!view.traced || !shape.graph || shape.is_view) continue;
    for (const ColumnId id : shape.columns) query.outputs.push_back(ir::column(atom.var, id, {}));
  }
  return query;
}

class SelectsSpreader {
 public:
  SelectsSpreader(Cluster& cluster, const ViewOrder& view, const Supplies& supplies, const Context& context)
      : cluster_(cluster),
        view_(view),
        supplies_(supplies),
        context_(context),
        layout_{.shapes = supplies.shapes,
                .view = view.id,
                .width = static_cast<std::uint32_t>(supplies.shapes[view.id].schema.size()),
                .partitions = static_cast<std::uint32_t>(cluster.workers()),
                .traced = view.traced} {
    std::size_t most_atoms = 1;
    for (const ir::Select& select : view.selects) {
      const auto number = static_cast<std::uint32_t>(orders_.size());
      SelectOrder& order = orders_.emplace_back(SelectOrder{.query = number});
      if (!holds_similarity(select)) order.select = select;
      if (view.distinct || select.distinct) order.distinct_with = view.distinct ? 0 : number;
      const std::vector<ir::Atom>& atoms = select.from.atoms;
      layout_.first_positions.push_back(layout_.positions);
      layout_.positions += 1 + (atoms.empty() ? 0 : supplies.shapes[atoms.front().relation].rows);
      most_atoms = std::max(most_atoms, atoms.size());
    }
    // The order of a join's answers on one machine follows its plan, so there is none to keep.
    layout_.keeps_order = most_atoms == 1;
    Schema& drafts = layout_.shapes[view.id].schema;
    drafts.resize(drafts.size() + most_atoms, {.type = {Kind::integer}});
  }

  // Also tells which selects gave a row.
  Relation run(std::vector<bool>& have_rows) {
    std::vector<Query> queries;
    for (const ir::Select& select : view_.selects) queries.push_back(query_of_select(view_, select, supplies_.shapes));
    const Exchange exchanged = exchange(cluster_, queries, supplies_, {.origins = view_.traced}, context_);
    for (const Placement& placement : exchanged.placements) {
      if (placement.refusal) throw Error(*placement.refusal);
    }
    const Dataset made = cluster_.keep(arranged(exchanged));
    const std::vector<Record> surveys = cluster_.collect(surveys_in(cluster_, made), "computing " + view_.title);
    for (const Dataset kept : exchanged.kept) cluster_.drop(kept);

    Relation relation{supplies_.shapes[view_.id], pieces_in(cluster_, made)};
    std::vector<std::uint64_t> rows(layout_.partitions);
    have_rows.assign(view_.selects.size(), false);
    for (const Record& record : surveys) {
      const auto survey = from_wire<ViewSurvey>(record.bytes);
      rows.at(survey.portion) = survey.rows;
      for (const std::uint32_t select : survey.selects) have_rows.at(select) = true;
    }
    Shape& shape = relation.shape;
    shape.columns = every_column(shape.schema);
    for (const std::uint64_t own : rows)
      shape.portions.push_back({.first_id = std::exchange(shape.rows, shape.rows + own)});
    return relation;
  }

 private:
  Dataset arranged(const Exchange& exchanged) {
    std::vector<Dataset> drafts;
    for (const Stage& stage : exchanged.stages) {
      std::vector<SelectOrder> orders;
      for (const std::size_t query : stage.queries) orders.push_back(orders_[query]);
      const bool needs_program = std::ranges::any_of(orders, [](const SelectOrder& one) { return !one.select; });
      drafts.push_back(cluster_.map(stage.data, make_task("draft-view-rows", layout_, stage.plan, orders,
                                                          needs_program ? view_.recipe : std::string_view())));
    }
    if (drafts.empty()) return cluster_.spread({}, 1);
    Dataset rows = cluster_.shuffle(drafts.size() == 1 ? drafts.front() : cluster_.unite(drafts), layout_.partitions);
    if (std::ranges::any_of(orders_, [](const SelectOrder& order) { return order.distinct_with.has_value(); })) {
      rows = cluster_.shuffle(cluster_.map(rows, make_task("drop-repeated-drafts", layout_)), layout_.partitions);
    }
    return cluster_.map(rows, make_task("arrange-view-rows", layout_));
  }

  Cluster& cluster_;
  const ViewOrder& view_;
  const Supplies& supplies_;
  const Context& context_;
  ViewLayout layout_;
  std::vector<SelectOrder> orders_;
};

}  // namespace

Relation spread_selects(Cluster& cluster, ViewOrder view, const Supplies& supplies, const Context& context) {
  std::vector<bool> have_rows;
  Relation relation = SelectsSpreader(cluster, view, supplies, context).run(have_rows);
  // A select with aggregates and no keys has a row even if it has no answer, which no single task can know.
  bool is_whole = true;
  for (std::size_t i = 0; i < view.selects.size(); ++i) {
    ir::Select& select = view.selects[i];
    if (have_rows[i] || !select.grouped || !select.group_by.empty()) continue;
    select = for_no_answer(select, context);
    is_whole = false;
  }
  return is_whole ? relation : SelectsSpreader(cluster, view, supplies, context).run(have_rows);
}

}  // namespace limno::cluster
