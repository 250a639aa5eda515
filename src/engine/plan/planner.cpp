#include "engine/plan/planner.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

#include "engine/join/key_index.h"
#include "engine/plan/cases.h"

namespace limno {
namespace {

// The share of pairs guessed to pass an order or a filter.
constexpr double selectivity = 1.0 / 3;
// Lookups are kept whole, and the duplicates of their keys multiply. This is the most that they may make of one item.
constexpr std::size_t most_fan_out = 64;

using Member = JoinAttribute::Member;

class Planner {
 public:
  Planner(const Conjunction& conjunction, const Inputs& inputs, Runtime& runtime)
      : attributes_(conjunction.attributes),
        inputs_(inputs),
        runtime_(runtime),
        node_of_(inputs.size()),
        fan_outs_(inputs.size(), 1) {
    std::iota(node_of_.begin(), node_of_.end(), 0);
    plan_.remaining = node_of_;
    for (const Tuples& input : inputs) sizes_.push_back(static_cast<double>(input.size));
    for (const ir::ExprPtr& other : conjunction.others) pending_.push_back({other, inputs_read(*other, inputs)});
  }

  Plan run(Goal goal) && {
    while (plan_.remaining.size() > 1) {
      if (runtime_.tuning.lookups && add_lookup()) continue;
      if (goal == Goal::count && span_forest()) break;
      if (!runtime_.tuning.generic_join || !add_generic_join()) add_cheapest_pair(goal);
    }
    return std::move(plan_);
  }

 private:
  struct Pending {
    ir::ExprPtr condition;
    std::vector<std::size_t> inputs;
  };

  // All that ties two nodes to each other alone.
  struct Link {
    std::size_t left = 0, right = 0;
    PairCondition on;
    std::vector<std::size_t> attributes;
    std::vector<std::size_t> taken;  // the pending conditions that are in `on`
  };

  // A node is named after the input that it grew from, whose member serves best.
  const Member* member_in(const JoinAttribute& attribute, std::size_t node) const {
    const Member* found = nullptr;
    for (const Member& member : attribute.members) {
      if (node_of_[member.input] == node && (found == nullptr || member.input == node)) found = &member;
    }
    return found;
  }

  bool within(std::span<const std::size_t> inputs, std::size_t left, std::size_t right) const {
    return std::ranges::all_of(inputs, [&](std::size_t i) { return node_of_[i] == left || node_of_[i] == right; });
  }

  bool reads(const Pending& pending, std::size_t node) const {
    return std::ranges::any_of(pending.inputs, [&](std::size_t input) { return node_of_[input] == node; });
  }

  bool is_streamed(std::size_t node) const { return std::ranges::find(streamed_, node) != streamed_.end(); }

  Link link(std::size_t left, std::size_t right) const {
    Link link{left, right};
    for (std::size_t i = 0; i < attributes_.size(); ++i) {
      const Member *a = member_in(attributes_[i], left), *b = member_in(attributes_[i], right);
      if (a == nullptr || b == nullptr) continue;
      link.on.equalities.push_back({attributes_[i].op, a->value, b->value});
      link.attributes.push_back(i);
    }
    const auto side_of = [&](const ir::Expr& side) -> std::optional<int> {
      const std::vector<std::size_t> read = inputs_read(side, inputs_);
      if (read.empty() || !within(read, node_of_[read[0]], node_of_[read[0]])) return std::nullopt;
      return node_of_[read[0]] == left ? 0 : 1;
    };
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      if (!within(pending_[i].inputs, left, right)) continue;
      const auto part =
          runtime_.tuning.kernels ? as_pair_condition(*pending_[i].condition, inputs_, side_of) : std::nullopt;
      if (!part) continue;
      PairCondition with_part = link.on;
      with_part.add(*part);
      if (!with_part.suits_kernels()) continue;
      link.on = std::move(with_part);
      link.taken.push_back(i);
    }
    return link;
  }

  // Each pair of nodes once, the larger on the left.
  std::vector<Link> links() const {
    std::vector<Link> all;
    for (const std::size_t a : plan_.remaining) {
      for (const std::size_t b : plan_.remaining) {
        if (a < b) all.push_back(sizes_[a] >= sizes_[b] ? link(a, b) : link(b, a));
      }
    }
    return all;
  }

  void add_step(Plan::Step step, const std::vector<std::size_t>& taken, double size) {
    const std::size_t into = step.nodes.front();
    for (const std::size_t node : std::span(step.nodes).subspan(1)) {
      std::ranges::replace(node_of_, node, into);
      std::erase(plan_.remaining, node);
    }
    std::vector<Pending> later;
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      if (!within(pending_[i].inputs, into, into)) {
        later.push_back(std::move(pending_[i]));
      } else if (std::ranges::find(taken, i) == taken.end()) {
        step.filters.push_back(pending_[i].condition);
      }
    }
    pending_ = std::move(later);
    sizes_[into] = std::max(1.0, size * (step.filters.empty() ? 1 : selectivity));
    if (step.method != Plan::Method::lookup) streamed_.push_back(into);
    plan_.steps.push_back(std::move(step));
  }

  // The keys of the attributes that both nodes have, each taken from the input that the right node grew from.
  std::optional<CompositeKey> right_key(const Link& link) const {
    std::vector<Comparison> own;
    for (const std::size_t attribute : link.attributes) {
      const Member* member = member_in(attributes_[attribute], link.right);
      if (member->input == link.right) own.push_back({attributes_[attribute].op, member->value, member->value});
    }
    if (own.empty()) return std::nullopt;
    return code_equalities(own, inputs_[link.right], inputs_[link.right], runtime_).right;
  }

  // A table joined to itself on one key is partitioned, which needs no index of all its rows.
  bool is_self_join(const Link& link) const {
    return inputs_.size() == 2 && std::ranges::all_of(link.on.equalities, [&](const auto& e) {
             return CacheKey("").add(*e.left, inputs_[link.left]) == CacheKey("").add(*e.right, inputs_[link.right]);
           });
  }

  // Small nodes probe first, so that what they filter out is gone before a large one is joined to them.
  bool add_lookup() {
    std::vector<Link> candidates;
    for (Link& candidate : links()) {
      if (candidate.attributes.empty() || is_self_join(candidate)) continue;
      candidates.push_back(candidate);
      candidates.push_back(link(candidate.right, candidate.left));
    }
    std::ranges::stable_sort(candidates, {}, [&](const Link& c) {
      return std::tuple(std::max(sizes_[c.left], sizes_[c.right]), inputs_[c.right].size, -std::ssize(c.attributes));
    });
    for (Link& candidate : candidates) {
      if (is_streamed(candidate.right)) continue;
      const std::optional<CompositeKey> key = right_key(candidate);
      if (!key || !may_be_nearly_unique(*key)) continue;
      // A hash table of the larger side costs more than partitioning both, which is all that a last pair needs.
      const bool is_countable = plan_.remaining.size() == 2 && candidate.taken.size() == pending_.size();
      const bool is_large = 2 * static_cast<double>(key->size) > sizes_[candidate.left];
      if (is_countable && is_large && !KeyIndex::is_dense(*key, 0)) continue;
      const auto index = KeyIndex::of(*key, inputs_[candidate.left].size, runtime_);
      const std::size_t fan_out = fan_outs_[candidate.left] * index->most_items() * fan_outs_[candidate.right];
      if (!index->nearly_unique() || fan_out > most_fan_out) continue;
      fan_outs_[candidate.left] = fan_out;
      candidate.on.equalities.resize(candidate.attributes.size());
      const double kept = sizes_[candidate.right] / static_cast<double>(rows_of(candidate.right));
      add_step({Plan::Method::lookup, {candidate.left, candidate.right}, {.equalities = candidate.on.equalities}}, {},
               sizes_[candidate.left] * std::min(1.0, kept));
      return true;
    }
    return false;
  }

  std::size_t rows_of(std::size_t input) const { return inputs_[input].bindings.front().table->rows; }

  // The heaviest spanning forest, by conditions and then by attributes. If any forest holds them all, that one does.
  std::vector<Link> heaviest_forest() const {
    std::vector<Link> all = links(), forest;
    const auto weight = [](const Link& l) { return std::pair(l.taken.size(), l.attributes.size()); };
    std::ranges::stable_sort(all, std::greater(), weight);
    std::vector<std::size_t> tree_of(inputs_.size());
    std::iota(tree_of.begin(), tree_of.end(), 0);
    for (Link& candidate : all) {
      const std::size_t from = tree_of[candidate.left], to = tree_of[candidate.right];
      if (from == to || weight(candidate) == weight({})) continue;
      std::ranges::replace(tree_of, from, to);
      forest.push_back(std::move(candidate));
    }
    return forest;
  }

  std::vector<std::size_t> nodes_with(const JoinAttribute& attribute, std::span<const std::size_t> nodes) const {
    std::vector<std::size_t> found;
    std::ranges::copy_if(nodes, std::back_inserter(found), [&](auto node) { return member_in(attribute, node); });
    return found;
  }

  bool holds_all_attributes(const std::vector<Link>& forest) const {
    std::size_t needed = 0, held = 0;
    for (const JoinAttribute& attribute : attributes_) needed += nodes_with(attribute, plan_.remaining).size() - 1;
    for (const Link& edge : forest) held += edge.attributes.size();
    return held == needed;
  }

  bool span_forest() {
    std::vector<Link> forest = heaviest_forest();
    std::size_t taken = 0;
    for (const Link& edge : forest) taken += edge.taken.size();
    if (taken < pending_.size() || !holds_all_attributes(forest)) return false;
    for (Link& edge : forest) {
      // In the rule's own order, so that a join shares its partition with the same join in other rules.
      if (edge.left > edge.right) edge = link(edge.right, edge.left);
      plan_.edges.push_back({edge.left, edge.right, std::move(edge.on)});
    }
    return true;
  }

  // What is left when each node whose shared attributes all lie in one other node is taken away.
  std::vector<std::size_t> cyclic_core() const {
    std::vector<std::size_t> core = plan_.remaining;
    const auto is_ear = [&](std::size_t node) {
      return std::ranges::any_of(core, [&](std::size_t other) {
        return other != node && std::ranges::all_of(attributes_, [&](const JoinAttribute& attribute) {
                 return !member_in(attribute, node) || member_in(attribute, other) ||
                        nodes_with(attribute, core).size() == 1;
               });
      });
    };
    for (auto ear = std::ranges::find_if(core, is_ear); ear != core.end(); ear = std::ranges::find_if(core, is_ear)) {
      core.erase(ear);
    }
    return core;
  }

  bool add_generic_join() {
    Plan::Step step{Plan::Method::generic, cyclic_core()};
    if (step.nodes.size() < 3) return false;
    for (const JoinAttribute& attribute : attributes_) {
      JoinAttribute shared{.op = attribute.op};
      for (std::size_t i = 0; i < step.nodes.size(); ++i) {
        if (const Member* member = member_in(attribute, step.nodes[i])) shared.members.push_back({i, member->value});
      }
      if (shared.members.size() > 1) step.attributes.push_back(std::move(shared));
    }
    order_connectedly(step.attributes);
    const double size = sizes_[step.nodes.front()];
    add_step(std::move(step), {}, size);
    return true;
  }

  // Each attribute comes where most of its inputs are already narrowed by earlier ones.
  void order_connectedly(std::vector<JoinAttribute>& attributes) const {
    std::vector<bool> narrowed(inputs_.size());
    const auto ties = [&](const JoinAttribute& attribute) {
      return std::ranges::count_if(attribute.members, [&](const Member& member) { return narrowed[member.input]; });
    };
    for (auto next = attributes.begin(); next != attributes.end(); ++next) {
      std::iter_swap(next, std::ranges::max_element(next, attributes.end(), {}, ties));
      for (const Member& member : next->members) narrowed[member.input] = true;
    }
  }

  double estimate_pairs(const Link& candidate) const {
    double keys = 1;
    if (!candidate.on.equalities.empty()) {
      const std::optional<CompositeKey> key = right_key(candidate);
      keys = key ? static_cast<double>(KeyIndex::of(*key, key->size, runtime_)->distinct())
                 : std::sqrt(sizes_[candidate.left] * sizes_[candidate.right]);
    }
    return sizes_[candidate.left] * sizes_[candidate.right] / std::max(1.0, keys) *
           std::pow(selectivity, candidate.on.orders.size());
  }

  void add_cheapest_pair(Goal goal) {
    std::vector<Link> candidates = links();
    // A product of unrelated nodes is the last resort, and in a count, so is a join that brings no condition nearer.
    const auto rank = [&](const Link& c) {
      const auto reads_both = [&](const Pending& pending) { return reads(pending, c.left) && reads(pending, c.right); };
      const bool related = !c.on.empty() || std::ranges::any_of(pending_, reads_both);
      const bool needless = goal == Goal::count && (is_leaf(c.left) || is_leaf(c.right));
      // A list grows from one stream. The chunks of two could meet for ever before any two of them matched.
      const bool apart = goal == Goal::list && !is_streamed(c.left) && !is_streamed(c.right);
      return std::tuple(!related, needless, apart, candidates.size() > 1 ? estimate_pairs(c) : 0);
    };
    Link best = *std::ranges::min_element(candidates, {}, rank);
    // What is streamed stays on the left, so that the other side's index is built once.
    if (is_streamed(best.left) != is_streamed(best.right) ? is_streamed(best.right) : best.left > best.right) {
      best = link(best.right, best.left);
    }
    const double size = candidates.size() > 1 ? estimate_pairs(best) : 1;
    add_step({Plan::Method::pairs, {best.left, best.right}, best.on}, best.taken, size);
  }

  // Tied to one other node, in ways that a kernel can count.
  bool is_leaf(std::size_t node) const {
    const auto reads_node = [&](const Pending& pending) { return reads(pending, node); };
    const auto conditions = static_cast<std::size_t>(std::ranges::count_if(pending_, reads_node));
    const auto attributes = static_cast<std::size_t>(std::ranges::count_if(attributes_, [&](const JoinAttribute& a) {
      return member_in(a, node) && nodes_with(a, plan_.remaining).size() > 1;
    }));
    return std::ranges::any_of(plan_.remaining, [&](std::size_t other) {
      if (other == node) return false;
      const Link tie = link(node, other);
      return tie.taken.size() == conditions && tie.attributes.size() == attributes;
    });
  }

  const std::vector<JoinAttribute>& attributes_;
  const Inputs& inputs_;
  Runtime& runtime_;
  std::vector<std::size_t> node_of_;   // by input
  std::vector<std::size_t> fan_outs_;  // by node, the most items that lookups have made of one
  std::vector<double> sizes_;          // by node, estimated
  std::vector<std::size_t> streamed_;  // nodes that arrive in chunks, and in which an input's items may repeat
  std::vector<Pending> pending_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Conjunction& conjunction, const Inputs& inputs, Goal goal, Runtime& runtime) {
  return Planner(conjunction, inputs, runtime).run(goal);
}

}  // namespace limno
