#include "engine/delta/walk/walk.h"

#include <algorithm>
#include <ranges>

namespace limno::probing {
namespace {

// A chain of ties that passes through a changed row need not be followed past it, since that row starts its own.
void walk_out(const Scope& scope, const Route& route, RowFinder& finder, std::vector<Parts>& reached) {
  for (const Scope& subquery : scope.subqueries) walk_out(subquery, route, finder, reached);
  for (const std::vector<Step>& steps : scope.cases) {
    std::map<NodeId, Parts> own;
    for (const NodeId node : scope.nodes) add_parts(own[node] = finder.changed(route.relations[node]), reached[node]);
    for (const Step& step : steps | std::views::reverse) {
      const Parts found = finder.follow(step.to_parent, finder.filter(step, own[step.node]));
      add_parts(own.contains(*step.parent) ? own[*step.parent] : reached[*step.parent], found);
    }
  }
}

void walk_in(const Scope& scope, const Route& route, RowFinder& finder, std::vector<Parts>& needed) {
  for (const std::vector<Step>& steps : scope.cases) {
    std::map<NodeId, Parts> own;
    for (const Step& step : steps) {
      const ir::RelationId relation = route.relations[step.node];
      Parts rows = step.parent ? finder.follow(step.from_parent,
                                               own.contains(*step.parent) ? own[*step.parent] : needed[*step.parent])
                               : finder.all_unchanged(relation);
      add_parts(rows, finder.changed(relation));
      add_parts(needed[step.node], own[step.node] = finder.filter(step, rows));
    }
  }
  for (const Scope& subquery : scope.subqueries) walk_in(subquery, route, finder, needed);
}

// Along each edge of the tree and in each direction go the seeds of one end, with the rows found for it along its other
// edges: first towards the root, and then away from it.
void walk_across(std::span<const Step> steps, const std::vector<Parts>& seeds, RowFinder& finder,
                 std::vector<Parts>& needed) {
  std::vector<const Step*> step_of(steps.size());
  for (const Step& step : steps) step_of[step.node] = &step;
  std::vector<Parts> found_by(steps.size()), from_parent(steps.size());
  const auto rows_of = [&](NodeId node, std::optional<NodeId> but_for_child) {
    Parts rows = seeds[node];
    for (const Step& step : steps) {
      if (step.parent == node && step.node != but_for_child) add_parts(rows, found_by[step.node]);
    }
    add_parts(rows, from_parent[node]);
    return finder.filter(*step_of[node], rows);
  };
  for (const Step& step : steps | std::views::reverse) {
    if (step.parent) found_by[step.node] = finder.follow(step.to_parent, rows_of(step.node, std::nullopt));
  }
  for (const Step& step : steps) {
    if (step.parent) from_parent[step.node] = finder.follow(step.from_parent, rows_of(*step.parent, step.node));
  }
  for (const Step& step : steps) add_parts(needed[step.node], rows_of(step.node, std::nullopt));
}

}  // namespace

std::vector<Parts> find_touched(const Route& route, RowFinder& finder) {
  if (route.top.nodes.empty()) return {};
  std::vector<Parts> reached(route.relations.size()), touched(route.top.nodes.size());
  for (const Scope& subquery : route.top.subqueries) walk_out(subquery, route, finder, reached);
  for (const std::vector<Step>& steps : route.top.cases) {
    for (const Step& step : steps) add_parts(touched[step.node], finder.filter(step, reached[step.node]));
  }
  return touched;
}

std::vector<Parts> find_needed(const Route& route, const std::vector<Parts>& seeds, RowFinder& finder) {
  std::vector<Parts> needed(route.relations.size());
  for (const std::vector<Step>& steps : route.top.cases) walk_across(steps, seeds, finder, needed);
  const auto has_no_rows = [&](NodeId node) { return needed[node].empty(); };
  if (std::ranges::any_of(route.top.nodes, has_no_rows)) return needed;
  for (const Scope& subquery : route.top.subqueries) walk_in(subquery, route, finder, needed);
  return needed;
}

}  // namespace limno::probing
