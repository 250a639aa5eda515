#pragma once

#include <deque>

#include "repair/scene.h"

namespace limno::blame {

// How a rule's edges are counted: from the engine's counts for each row, by listing them, or as an upper bound.
enum class Counting : std::uint8_t { factorised, listed, by_atom };

// `tables` are as the program's relations.
Counting counting_of(const ir::Program& program, const ir::Rule& rule, std::span<const TablePtr> tables,
                     Count violations);
// For a rule that cannot be factorised.
Counting unfactorised_counting(const ir::Rule& rule, Count violations);

// Gives the source rows and the cells of each violation, both rising, once for each clause that it breaks.
using TakeEdge = std::function<void(std::span<const RowRef> rows, std::span<const Cell> cells)>;
void list_edges(Scene& scene, std::uint32_t rule, const TakeEdge& take);

// The degrees of the violation hypergraph, whose nodes are cells and triples and whose edges are violations ("CLAMS:
// Bringing Quality to Data Lakes", section 2.3). The edges themselves are not kept: there may be a square of them.
class Hypergraph {
 public:
  explicit Hypergraph(Scene& scene);
  // Of one rule.
  Hypergraph(Scene& scene, std::uint32_t rule, Counting counting) { add_rule(scene, rule, counting); }

  std::vector<Place> places() const;
  // Adds to degrees[row - begin] the violations that each cell of a column is in.
  void add_degrees(Place place, std::size_t begin, std::span<Count> degrees) const;
  // By rule, for those that have any.
  std::map<std::uint32_t, Count> degrees_of(Cell cell) const;
  // In rising order.
  std::vector<std::uint32_t> rules_of(Cell cell) const;

 private:
  struct Share {
    std::uint32_t rule = 0;
    const RowCounts* counts = nullptr;
    bool surplus = false;  // these were counted twice by the other shares
  };
  class Factorised;
  void add_rule(Scene& scene, std::uint32_t rule, Counting counting);
  void count_by_listing(Scene& scene, std::uint32_t rule);
  void count_by_atom(Scene& scene, std::uint32_t rule);
  void keep(std::uint32_t rule, std::map<Place, RowCounts> counts);

  std::map<Place, std::vector<Share>> shares_;
  std::deque<RowCounts> owned_;
};

}  // namespace limno::blame
