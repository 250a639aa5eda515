#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "engine/derive/derive.h"
#include "engine/join/grouping.h"
#include "engine/plan/inputs.h"
#include "table/concatenate.h"
#include "table/used_texts.h"

namespace limno {
namespace {

using Node = RowId;

// A node is a term together with the values that stay the same along a path, so no walk can stray between those.
struct Nodes {
  std::vector<ColumnPtr> columns;  // by node: the term, then those values
  Buffer<Node> of_end;             // the `from` of each edge, then the `to` of each

  std::size_t size() const { return columns.front()->size; }
};

Nodes number_nodes(const Table& edges, std::size_t width, Runtime& runtime) {
  check_join_size(2 * edges.rows);
  Nodes nodes;
  for (ColumnId id = 1; id < width; ++id) {
    nodes.columns.push_back(concatenate(std::array{edges.columns[id == 1 ? 0 : id], edges.columns[id]}));
  }
  Grouping grouping = group_rows(nodes.columns, 2 * edges.rows, runtime);
  for (ColumnPtr& column : nodes.columns) column = share(column->take(grouping.first_items));
  nodes.of_end = std::move(grouping.group_of_item);
  return nodes;
}

// For each node, whether its term is in the first column of `listed`. With no list, all are.
Buffer<std::uint32_t> mark_nodes(const Nodes& nodes, std::optional<ir::RelationId> listed, const Runtime& runtime) {
  if (!listed) return Buffer<std::uint32_t>::filled(nodes.size(), 1);
  DictionaryBuilder wanted;
  recode_texts(*runtime.tables[*listed]->columns.front(), [&](std::string_view term) { return wanted.intern(term); });
  return recode_texts(*nodes.columns.front(), [&](std::string_view term) { return wanted.find(term) ? 1U : 0U; });
}

// The edges that leave each node, side by side and in their own order.
class Adjacency {
 public:
  struct Arc {
    Node target;
    RowId edge;
  };

  Adjacency(const Nodes& nodes, bool backwards) : starts_(Buffer<std::uint32_t>::zeroed(nodes.size() + 1)) {
    const std::size_t edges = nodes.of_end.size() / 2;
    const Node* const tails = nodes.of_end.data() + (backwards ? edges : 0);
    const Node* const heads = nodes.of_end.data() + (backwards ? 0 : edges);
    const Column& terms = *nodes.columns.front();
    const auto is_whole = [&](std::size_t edge) {
      return terms.state(tails[edge]) != State::null && terms.state(heads[edge]) != State::null;
    };
    for (std::size_t edge = 0; edge < edges; ++edge) starts_[tails[edge]] += is_whole(edge) ? 1 : 0;
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    arcs_.resize(starts_.back());
    for (auto edge = static_cast<RowId>(edges); edge-- > 0;) {
      if (is_whole(edge)) arcs_[--starts_[tails[edge]]] = {heads[edge], edge};
    }
  }

  std::span<const Arc> of(Node node) const { return {arcs_.data() + starts_[node], arcs_.data() + starts_[node + 1]}; }

 private:
  Buffer<std::uint32_t> starts_;
  Buffer<Arc> arcs_;
};

// A walk from `origin` first came to `reached` along `edge`.
struct Step {
  Node origin, reached;
  RowId edge;
  RowId earlier;  // the step before it, or no_row
};

// Breadth first, with `steps` as the queue. `seen_from` holds, for each node, one more than the last origin to reach
// it.
void walk_from(Node origin, const Adjacency& adjacency, Buffer<Node>& seen_from, Buffer<Step>& steps,
               const Context& context) {
  const auto leave = [&](Node node, RowId earlier) {
    for (const Adjacency::Arc arc : adjacency.of(node)) {
      if (std::exchange(seen_from[arc.target], origin + 1) == origin + 1) continue;
      steps.push_back({origin, arc.target, arc.edge, earlier});
    }
  };
  auto next = static_cast<RowId>(steps.size());
  for (leave(origin, no_row); next < steps.size(); ++next) {
    context.check_cancelled();
    leave(steps[next].reached, next);
  }
}

// Keeps the steps that reach a goal, and those on the way to one. Returns how many are of the first kind.
std::size_t prune(Buffer<Step>& steps, std::size_t first, std::span<const std::uint32_t> is_goal,
                  Buffer<RowId>& places) {
  places.resize(steps.size() - first);
  std::ranges::fill(places, no_row);
  std::size_t goals = 0;
  for (std::size_t i = steps.size(); i-- > first;) {
    goals += is_goal[steps[i].reached];
    if (is_goal[steps[i].reached] != 0) places[i - first] = 0;
    if (places[i - first] != no_row && steps[i].earlier != no_row) places[steps[i].earlier - first] = 0;
  }
  auto kept = static_cast<RowId>(first);
  for (std::size_t i = first; i < steps.size(); ++i) {
    if (places[i - first] == no_row) continue;
    Step step = steps[i];
    if (step.earlier != no_row) step.earlier = places[step.earlier - first];
    places[i - first] = kept;
    steps[kept++] = step;
  }
  steps.resize(kept);
  return goals;
}

// The walks from some consecutive origins.
struct Batch {
  Buffer<Step> steps;
  std::size_t goals = 0;                        // the steps that are rows of the result
  std::size_t first_goal = 0, first_other = 0;  // where each kind goes among all steps
};

std::vector<Batch> walk_all(const Adjacency& adjacency, std::span<const std::uint32_t> is_origin,
                            std::span<const std::uint32_t> is_goal, const Context& context) {
  Buffer<Node> origins;
  for (Node node = 0; node < is_origin.size(); ++node) {
    if (is_origin[node] != 0 && !adjacency.of(node).empty()) origins.push_back(node);
  }
  // Many for each thread, since walks differ so much in length.
  std::vector<Batch> batches(std::min<std::size_t>(origins.size(), std::size_t{64} * context.threads));
  std::vector<Buffer<Node>> seen_from(context.threads);
  std::atomic<std::size_t> total = 0;
  parallel_for(context, batches.size(), [&](std::size_t task, unsigned worker) {
    if (seen_from[worker].empty()) seen_from[worker] = Buffer<Node>::zeroed(is_origin.size());
    Batch batch;
    Buffer<RowId> places;
    std::size_t counted = 0;
    const std::size_t end = (task + 1) * origins.size() / batches.size();
    for (std::size_t i = task * origins.size() / batches.size(); i < end; ++i) {
      const std::size_t first = batch.steps.size();
      walk_from(origins[i], adjacency, seen_from[worker], batch.steps, context);
      batch.goals += prune(batch.steps, first, is_goal, places);
      if (batch.steps.size() - counted < morsel_rows && i + 1 < end) continue;
      check_join_size(total += batch.steps.size() - counted);
      counted = batch.steps.size();
    }
    batches[task] = std::move(batch);
  });
  return batches;
}

}  // namespace

Table close_paths(const ir::Closure& closure, ir::RelationId id, std::size_t width, Runtime& runtime) {
  const Nodes nodes = number_nodes(*runtime.tables[closure.edges], width, runtime);
  const Buffer<std::uint32_t> is_start = mark_nodes(nodes, closure.starts, runtime);
  const Buffer<std::uint32_t> is_end = mark_nodes(nodes, closure.ends, runtime);
  const bool backwards = std::ranges::count(is_end, 1U) < std::ranges::count(is_start, 1U);
  const Buffer<std::uint32_t>& is_goal = backwards ? is_start : is_end;
  std::vector<Batch> batches =
      walk_all(Adjacency(nodes, backwards), backwards ? is_end : is_start, is_goal, runtime.context);

  // Steps that only lead to a pair have lineage too, after that of the last row.
  Table table;
  for (Batch& batch : batches) batch.first_goal = std::exchange(table.rows, table.rows + batch.goals);
  std::size_t steps = table.rows;
  for (Batch& batch : batches) batch.first_other = std::exchange(steps, steps + batch.steps.size() - batch.goals);

  Buffer<Node> origins(table.rows), reached(table.rows);
  Lineage& lineage = table.lineage.emplace(Lineage{Buffer<std::uint64_t>(steps + 1), Buffer<RowRef>(2 * steps)});
  lineage.offsets.back() = 2 * steps;
  parallel_for(runtime.context, batches.size(), [&](std::size_t task, unsigned /*worker*/) {
    Batch batch = std::move(batches[task]);
    Buffer<RowId> places;
    for (const Step& step : batch.steps) {
      const std::size_t place = is_goal[step.reached] != 0 ? batch.first_goal++ : batch.first_other++;
      places.push_back(static_cast<RowId>(place));
      if (place < table.rows) {
        origins[place] = step.origin;
        reached[place] = step.reached;
      }
      // In the order of the path. A first step names its edge twice, so that all take the same room.
      const RowRef edge{closure.edges, step.edge};
      lineage.offsets[place] = 2 * place;
      lineage.rows[2 * place + (backwards ? 0 : 1)] = edge;
      lineage.rows[2 * place + (backwards ? 1 : 0)] = step.earlier == no_row ? edge : RowRef{id, places[step.earlier]};
    }
  });
  table.columns.push_back(share(nodes.columns.front()->take(backwards ? reached : origins)));
  for (const ColumnPtr& column : nodes.columns)
    table.columns.push_back(share(column->take(backwards ? origins : reached)));
  return table;
}

}  // namespace limno
