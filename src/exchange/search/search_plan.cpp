#include "exchange/search/search_plan.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace limno::warehouse {

void BlockQuery::read(std::span<const FactRef> facts, std::span<const Term> values) {
  for (const Unknown unknown : unknowns_) numbers_[unknown] = 0;
  unknowns_.clear();
  cells_.clear();
  refill(cell_starts_, 1, 0);
  facts_ = facts;
  for (const FactRef fact : facts) {
    for (const Buffer<Term>& column : instance_.targets[fact.target].columns) {
      const Term term = column[fact.row];
      const Term value = value_in(values, term);
      if (value != any_term) {
        cells_.push_back({value, no_variable});
        continue;
      }
      Variable& number = numbers_[unknown_of(term)];
      if (number == 0) {
        unknowns_.push_back(unknown_of(term));
        number = unknowns_.size();
      }
      cells_.push_back({any_term, number - 1});
    }
    cell_starts_.push_back(cells_.size());
  }
  list_holders();
}

void BlockQuery::list_holders() {
  const auto for_each_holding = [&](auto visit) {
    refill(last_holders_, unknowns_.size(), no_atom);
    for (Atom atom = 0; atom < atoms(); ++atom) {
      for (const auto& [term, variable] : cells(atom)) {
        if (variable != no_variable && std::exchange(last_holders_[variable], atom) != atom) visit(atom, variable);
      }
    }
  };
  refill(holder_starts_, unknowns_.size() + 2, 0);
  for_each_holding([&](Atom, Variable variable) { ++holder_starts_[variable + 2]; });
  std::partial_sum(holder_starts_.begin(), holder_starts_.end(), holder_starts_.begin());
  holders_.resize(holder_starts_.back());
  for_each_holding([&](Atom atom, Variable variable) { holders_[holder_starts_[variable + 1]++] = atom; });
}

void SearchPlan::arrange(const BlockQuery& query, std::span<const Atom> atoms, std::span<const Term> bindings) {
  refill(nodes_, query.atoms(), {});
  refill(ancestors_, query.atoms(), no_atom);
  refill(scores_, query.atoms(), 0);
  refill(binders_, bindings.size(), no_atom);
  refill(last_seen_in_, bindings.size(), no_atom);
  trees_.clear();
  for (const Atom root : atoms) {
    if (ancestors_[root] != no_atom) continue;
    order_from(root, query, bindings);
    for (std::size_t place = order_.size(); place-- > 0;) adopt_branches(order_[place], query);
    trees_.push_back({root, order_.size()});
  }
}

void SearchPlan::order_from(Atom root, const BlockQuery& query, std::span<const Term> bindings) {
  order_.clear();
  std::size_t top = 0;
  const auto wait = [&](Atom atom) {
    top = std::max<std::size_t>(top, scores_[atom]);
    if (top >= waiting_.size()) waiting_.resize(top + 1);
    waiting_[scores_[atom]].push_back(atom);
  };
  wait(root);
  while (true) {
    while (top > 0 && waiting_[top].empty()) --top;
    if (waiting_[top].empty()) return;
    const Atom atom = waiting_[top].back();
    waiting_[top].pop_back();
    if (ancestors_[atom] != no_atom) continue;
    ancestors_[atom] = atom;
    order_.push_back(atom);
    for (const auto& [term, variable] : query.cells(atom)) {
      if (variable == no_variable || bindings[variable] != any_term || binders_[variable] != no_atom) continue;
      binders_[variable] = atom;
      for (const Atom holder : query.holders(variable)) {
        if (holder == atom) continue;
        ++scores_[holder];
        wait(holder);
      }
    }
  }
}

// Every later atom has been placed. Those that need a variable of this one come under it, with their whole trees.
void SearchPlan::adopt_branches(Atom atom, const BlockQuery& query) {
  for (const auto& [term, variable] : query.cells(atom)) {
    if (variable != no_variable) last_seen_in_[variable] = atom;
  }
  const auto needs_only_this = [&](Atom child) {
    return std::ranges::all_of(query.cells(child), [&](const BlockQuery::Cell& cell) {
      return cell.variable == no_variable || binders_[cell.variable] == no_atom || binders_[cell.variable] == child ||
             last_seen_in_[cell.variable] == atom;
    });
  };
  Node& node = nodes_[atom];
  for (const auto& [term, variable] : query.cells(atom)) {
    if (variable == no_variable || binders_[variable] != atom) continue;
    for (const Atom holder : query.holders(variable)) {
      const Atom child = top_of(holder);
      if (child == atom) continue;
      ancestors_[child] = atom;
      nodes_[child].next_sibling = std::exchange(node.first_child, child);
      node.acyclic = node.acyclic && nodes_[child].acyclic && needs_only_this(child);
    }
  }
}

Atom SearchPlan::top_of(Atom atom) {
  while (ancestors_[atom] != atom) atom = ancestors_[atom] = ancestors_[ancestors_[atom]];
  return atom;
}

}  // namespace limno::warehouse
