#pragma once

#include <algorithm>
#include <map>

#include "repair/scene.h"

// Some edges of the violation hypergraph, written out. Their rows and cells go by row number, and not by place, so that
// they can be compared between versions of a table.
namespace limno::blame {

template <typename T>
void make_set(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

// Violations of one rule with the same source rows are one edge.
struct EdgeName {
  std::uint32_t rule = 0;
  std::vector<RowRef> rows;  // rising

  auto operator<=>(const EdgeName&) const = default;
};

// The cells of each rise.
using Edges = std::map<EdgeName, std::vector<Cell>>;

// The rows and cells may be in any order. An edge that is there already gains the cells.
void add_edge(Edges& edges, EdgeName name, std::span<const Cell> cells);

// Finds the edges at a cell. It keeps each rule's violating rows, so that their indexes serve again. For one thread at
// a time.
class EdgeFinder {
 public:
  explicit EdgeFinder(Scene& scene) : scene_(scene) {}

  // Adds those of one rule, each with the cells of the clauses that hold `cell`, whose row is a place. False if it
  // stopped because `edges` had `most`, or too many rows.
  bool add(Cell cell, std::uint32_t rule, std::size_t most, Edges& edges);

 private:
  Buffer<RowId> rows_holding(Cell cell, const Clause& clause, std::size_t atom, const Tuples& violating) const;

  Scene& scene_;
  std::map<std::uint32_t, Inputs> violating_;
};

}  // namespace limno::blame
