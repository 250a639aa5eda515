// Weak acyclicity, from "Data Exchange: Semantics and Query Answering". A computed value counts as a new one, and a
// column that is joined with a source passes nothing on, since it has only that source's values.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rules/binder/map_draft.h"
#include "rules/vocabulary.h"

namespace limno::binder {
namespace {

struct Edge {
  enum class Way : std::uint8_t { copies, computes, invents };

  Position from = 0, to = 0;
  Way way = Way::copies;
  const syntax::Map* map = nullptr;
};

using Graph = std::vector<std::vector<Edge>>;  // by `from`
using LeftCell = std::pair<ir::VarId, Position>;

std::vector<LeftCell> cells_read(const MapDraft& map, const ir::Expr& value) {
  std::vector<LeftCell> cells;
  ir::walk(value, [&](const ir::Expr& node) {
    if (const auto position = map.position_of(node)) cells.emplace_back(node.var, *position);
  });
  return cells;
}

// The columns that a cell of the left side takes its value from: its own, and those joined with it.
std::set<Position> origins_of(const MapDraft& map, const LeftCell& cell) {
  std::set<LeftCell> joined{cell};
  for (std::size_t known = 0; known < joined.size();) {
    known = joined.size();
    for (const MapDraft::Equality& join : map.joins) {
      const LeftCell left = cells_read(map, *join.left.expr).front();
      const std::vector<LeftCell> right = cells_read(map, *join.right.expr);
      if (right.empty() && joined.contains(left)) return {};
      if (!map.position_of(join.right) || !(joined.contains(left) || joined.contains(right.front()))) continue;
      joined.insert({left, right.front()});
    }
  }
  std::set<Position> origins;
  for (const auto& [var, position] : joined) origins.insert(position);
  return origins;
}

void add_edges(const MapDraft& map, Graph& graph) {
  const auto link = [&](const std::set<Position>& origins, const MapDraft::Filling& filling, Edge::Way way) {
    for (const Position from : origins) {
      for (const MapDraft::Cell& cell : filling.cells) graph[from].push_back({from, cell.position, way, map.written});
    }
  };
  std::set<Position> frontier;
  for (const MapDraft::Filling& filling : map.fillings) {
    if (!filling.value) continue;
    std::set<Position> origins;
    for (const LeftCell& cell : cells_read(map, *filling.value->expr)) origins.merge(origins_of(map, cell));
    link(origins, filling, map.position_of(*filling.value) ? Edge::Way::copies : Edge::Way::computes);
    frontier.merge(origins);
  }
  for (const MapDraft::Filling& filling : map.fillings) {
    if (!filling.value) link(frontier, filling, Edge::Way::invents);
  }
}

// A shortest cycle through `start` whose first edge is into `start` and makes a new value. Empty if there is none.
std::vector<Edge> cycle_into(const Graph& graph, Position start) {
  std::map<Position, const Edge*> reached_by{{start, nullptr}};
  std::vector<Position> queue{start};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const Edge& edge : graph[queue[next]]) {
      if (edge.to == start && edge.way != Edge::Way::copies) {
        std::vector<Edge> cycle;
        for (const Edge* step = &edge; step != nullptr; step = reached_by.at(step->from)) cycle.push_back(*step);
        std::reverse(cycle.begin() + 1, cycle.end());
        return cycle;
      }
      if (reached_by.emplace(edge.to, &edge).second) queue.push_back(edge.to);
    }
  }
  return {};
}

std::string words_for(const Edge& edge, const Targets& targets) {
  const std::string& map = edge.map->name.text;
  const std::string& from = targets.columns()[edge.from].name;
  const std::string& to = targets.columns()[edge.to].name;
  if (edge.way == Edge::Way::copies) return fmt::format("'{}' copies {} to {}", map, from, to);
  if (edge.way == Edge::Way::computes) return fmt::format("'{}' computes a new {} from {}", map, to, from);
  return fmt::format("'{}' makes an unknown {} for each {}", map, to, from);
}

}  // namespace

std::optional<Diagnostic> find_cycle(std::span<const MapDraft> maps, const Targets& targets) {
  Graph graph(targets.columns().size());
  for (const MapDraft& map : maps) add_edges(map, graph);
  std::set<Position> made;
  for (const std::vector<Edge>& edges : graph) {
    for (const Edge& edge : edges) {
      if (edge.way != Edge::Way::copies) made.insert(edge.to);
    }
  }
  for (const Position start : made) {
    const std::vector<Edge> cycle = cycle_into(graph, start);
    if (cycle.empty()) continue;
    std::vector<std::string> steps;
    steps.reserve(cycle.size());
    for (const Edge& edge : cycle) steps.push_back(words_for(edge, targets));
    return Diagnostic{
        .code = "map-cycle",
        .where = cycle.front().map->name.where,
        .message = "the maps are not weakly acyclic, so they could make rows without end: " + listed(steps),
        .hint = fmt::format("set {} from a source, or allow a limited number of steps with --max-steps",
                            targets.columns()[start].name)};
  }
  return std::nullopt;
}

}  // namespace limno::binder
