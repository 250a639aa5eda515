#include <algorithm>

#include "engine/delta/neighbourhood.h"
#include "engine/delta/rule_delta.h"
#include "engine/delta/views/layout.h"
#include "engine/delta/views/rewriter.h"
#include "engine/view.h"
#include "rules/derivation.h"

namespace limno {
namespace {

using namespace views;

ir::Select select_of(ir::RelationId input, std::span<const ColumnId> columns, Rewriter& rewriter) {
  const ir::Atom atom = rewriter.atom_of(input);
  ir::Select select{.from = {.atoms = {atom}}};
  for (const ColumnId column : columns) select.outputs.push_back(rewriter.cell(atom, column));
  return select;
}

// A statement's lineage is its row in each graph, so this groups rather than dropping repeats.
ir::Select union_of(const ir::GraphUnion& united, std::size_t width, Rewriter& rewriter) {
  const std::vector<ColumnId> columns = first_columns(width);
  std::vector<ir::Select> selects;
  for (auto graph = united.graphs.begin(); graph != united.graphs.end(); ++graph) {
    if (std::find(united.graphs.begin(), graph, *graph) == graph)
      selects.push_back(select_of(*graph, columns, rewriter));
  }
  ir::Select select = select_of(rewriter.add_answers(std::move(selects)), columns, rewriter);
  select.grouped = true;
  select.group_by = select.outputs;
  return select;
}

void rewrite_view(ir::RelationId id, const ir::Relation& view, Rewriter& rewriter, MaintainedProgram& maintained) {
  std::vector<ir::Select> selects = view.selects;
  if (view.derivation) {
    const auto* step = &view.derivation->step;
    const auto* slice = std::get_if<ir::Slice>(step);
    if (slice != nullptr && !slice->traced) maintained.upkeep[id].witnesses = Upkeep::Witnesses::none;
    if (std::holds_alternative<ir::Cells>(*step)) {
      maintained.upkeep[id].method = Upkeep::Method::cells;
      return;
    }
    if (const auto* united = std::get_if<ir::GraphUnion>(step)) {
      selects = {union_of(*united, view.schema.size(), rewriter)};
    } else if (slice != nullptr && slice->offset == 0 && !slice->limit) {
      selects = {select_of(slice->input, slice->kept, rewriter)};
      selects.front().distinct = slice->distinct;
    } else {
      maintained.upkeep[id].method = Upkeep::Method::afresh;
      maintained.upkeep[id].identity = first_columns(view.schema.size());
      return;
    }
  }
  for (ir::Select& select : selects) select = rewriter.plain(std::move(select));
  rewriter.define(id, std::move(selects));
}

// The views that the rules read, each after those that it reads.
std::vector<ir::RelationId> needed_views(const ir::Program& program) {
  std::vector<ir::RelationId> order;
  std::vector<bool> seen(program.relations.size());
  const std::function<void(ir::RelationId)> visit = [&](ir::RelationId id) {
    if (seen[id] || program.relations[id].is_source()) return;
    seen[id] = true;
    for (const auto& read : reads_of(program.relations[id], program)) visit(read.first);
    order.push_back(id);
  };
  for (const ir::Rule& rule : program.rules) {
    std::ranges::for_each(relations_read(rule.premise, rule.consequence), visit);
    for (const ir::Rule::Breach& breach : rule.breaches) {
      std::ranges::for_each(relations_read({}, breach.conditions), visit);
    }
  }
  return order;
}

void add_indexes(MaintainedProgram& maintained) {
  const ir::Program& program = maintained.program;
  const auto add_all = [&](std::vector<IndexSpec> specs) {
    for (IndexSpec& spec : specs) add_index(maintained.indexes, std::move(spec));
  };
  for (const ir::Rule& rule : program.rules) add_all(indexes_for(rule, program));
  for (const ir::RelationId id : maintained.view_order) {
    Upkeep& upkeep = maintained.upkeep[id];
    if (!upkeep.members.keys.empty()) upkeep.members = serving_index(maintained.indexes, upkeep.members);
    for (const IndexSpec& spec : {upkeep.finder, upkeep.members}) {
      if (!spec.keys.empty()) add_index(maintained.indexes, spec);
    }
    for (const ir::Select& select : program.relations[id].selects) {
      if (upkeep.method == Upkeep::Method::count) {
        add_all(indexes_for(WatchedQuery{.from = *select.outputs.front()->query}, program));
      } else if (upkeep.method == Upkeep::Method::answers && !select.from.atoms.empty()) {
        add_all(indexes_for(WatchedQuery{.from = select.from, .outputs = select.outputs}, program));
      }
    }
  }
}

}  // namespace

MaintainedProgram for_maintenance(const ir::Program& program) {
  MaintainedProgram maintained{.program = program};
  for (const ir::Relation& relation : program.relations) maintained.upkeep.push_back({.shown = relation.schema.size()});
  ir::settle_ties(maintained.program, 0);
  Rewriter rewriter(maintained);
  for (const ir::RelationId id : needed_views(program)) rewrite_view(id, program.relations[id], rewriter, maintained);
  for (ir::Rule& rule : maintained.program.rules) {
    rewriter.hoist(rule.premise.conditions);
    for (ir::Rule::Breach& breach : rule.breaches) rewriter.hoist(breach.conditions);
    if (rule.dependency) rewriter.hoist(rule.dependency->filter);
  }
  maintained.view_order = needed_views(maintained.program);
  add_indexes(maintained);
  return maintained;
}

ir::ExprPtr as_maintained(const ir::ExprPtr& written, const MaintainedProgram& maintained) {
  return ir::rewrite(written, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
    if (!node->query) return nullptr;
    const auto found = maintained.hoisted.find(hoisting_key(*node));
    return found != maintained.hoisted.end() ? found->second : nullptr;
  });
}

}  // namespace limno
