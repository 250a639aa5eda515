#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "exchange/search/term_index.h"

namespace limno::warehouse {

// The facts of one search are its atoms, and their free unknowns its variables; both count from 0.
using Atom = std::uint32_t;
using Variable = std::uint32_t;
constexpr Atom no_atom = std::numeric_limits<Atom>::max();
constexpr Variable no_variable = std::numeric_limits<Variable>::max();

// Some facts as a conjunctive query. It is read anew for each search, and keeps its memory.
class BlockQuery {
 public:
  struct Cell {
    Term term;  // where there is no variable
    Variable variable;
  };

  explicit BlockQuery(const Instance& instance)
      : instance_(instance), numbers_(Buffer<Variable>::zeroed(instance.unknowns)) {}
  void read(std::span<const FactRef> facts, std::span<const Term> values);

  std::size_t atoms() const { return facts_.size(); }
  FactRef fact(Atom atom) const { return facts_[atom]; }
  std::span<const Cell> cells(Atom atom) const {
    return {cells_.data() + cell_starts_[atom], cells_.data() + cell_starts_[atom + 1]};
  }
  // One for each variable.
  std::span<const Unknown> unknowns() const { return unknowns_; }
  // Each once.
  std::span<const Atom> holders(Variable variable) const {
    return {holders_.data() + holder_starts_[variable], holders_.data() + holder_starts_[variable + 1]};
  }

 private:
  void list_holders();

  const Instance& instance_;
  Buffer<Variable> numbers_;  // for each unknown, one more than its variable
  std::span<const FactRef> facts_;
  Buffer<Cell> cells_;
  Buffer<std::size_t> cell_starts_, holder_starts_;
  Buffer<Unknown> unknowns_;
  Buffer<Atom> holders_, last_holders_;
};

// Arranges atoms in trees whose branches share only variables that an ancestor binds, so that each branch is solved
// by itself. The order is that of maximum cardinality search (Tarjan and Yannakakis, "Simple Linear-Time Algorithms to
// Test Chordality of Graphs, Test Acyclicity of Hypergraphs, and Selectively Reduce Acyclic Hypergraphs"), whose
// elimination tree is a join tree whenever there is one.
class SearchPlan {
 public:
  struct Node {
    Atom first_child = no_atom, next_sibling = no_atom;
    bool acyclic = true;  // so its branch depends on no variable but the atom's own
  };
  struct Tree {
    Atom root;
    std::size_t atoms;
  };

  // Earlier `atoms` make better roots. Variables whose `bindings` are not any_term tie nothing together.
  void arrange(const BlockQuery& query, std::span<const Atom> atoms, std::span<const Term> bindings);

  std::span<const Tree> trees() const { return trees_; }
  const Node& operator[](Atom atom) const { return nodes_[atom]; }

 private:
  void order_from(Atom root, const BlockQuery& query, std::span<const Term> bindings);
  void adopt_branches(Atom atom, const BlockQuery& query);
  Atom top_of(Atom atom);

  Buffer<Node> nodes_;
  Buffer<Tree> trees_;
  Buffer<Atom> order_, ancestors_;          // an atom with no ancestor yet has not been ordered
  Buffer<std::uint32_t> scores_;            // for each atom, its variables that ordered atoms bind
  Buffer<Atom> binders_, last_seen_in_;     // for each variable
  std::vector<std::vector<Atom>> waiting_;  // by score
};

// Makes `buffer` `size` copies of `value`, in the memory that it has.
template <typename T>
void refill(Buffer<T>& buffer, std::size_t size, std::type_identity_t<T> value) {
  buffer.clear();
  buffer.resize(size);
  std::ranges::fill(buffer, value);
}

}  // namespace limno::warehouse
