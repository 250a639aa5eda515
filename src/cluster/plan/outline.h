#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/pieces/shape.h"
#include "cluster/plan/catalogue.h"
#include "cluster/plan/query.h"

// The ways in which a query can be cut. They follow from its conditions, and depend on no data.
namespace limno::cluster::planning {

// An atom of the query, of a subquery or of `tfidf`'s corpus: a way in which rows are needed.
struct Leg {
  ScanId scan = 0;
  // Its hash in each dimension, or `none`. The legs of an answer, and those of its subqueries, agree in each dimension.
  std::vector<FeatureId> keys;

  bool has(std::size_t dimension) const { return keys[dimension] != none; }

  // On the driver alone.
  ir::Atom atom;
  bool is_corpus = false;
  unsigned orders = 0;  // order comparisons that it takes part in
};
void wire_fields(auto& wire, WireOf<Leg> auto& leg) { wire(leg.scan, leg.keys); }

// In any answer, the anchor's `floor` is at most this leg's `ceiling`.
struct Order {
  std::uint32_t leg = 0;
  FeatureId floor = 0, ceiling = 0;
};
void wire_fields(auto& wire, WireOf<Order> auto& order) { wire(order.leg, order.floor, order.ceiling); }

// A condition that is tested for each pair of rows that agree in their keys.
struct PairTest {
  std::size_t first = 0, second = 0;  // legs
  double nanoseconds = 0;
};

struct Outline {
  std::uint32_t query = 0;
  std::vector<Leg> legs;
  std::uint32_t atoms = 0;  // the query's own, which are the first legs

  // The first `keyed` dimensions are equality classes, those with the same legs taken as one. Then, unless answers must
  // stay together, each atom has one that slices it by id.
  std::uint32_t keyed = 0, dimensions = 0;

  std::uint32_t anchor = 0;  // the atom in most orders, which is the one to cut into ranges
  std::vector<Order> orders;

  // One of several that share the answers of their query.
  bool partial = false;

  // On the driver alone.
  std::vector<PairTest> pair_tests;
  // If set, only answers that have the key of one of these scans' rows in this dimension are wanted.
  struct Focus {
    std::uint32_t dimension = 0;
    std::vector<std::pair<ScanId, FeatureId>> sources;
  };
  std::optional<Focus> focus;

  bool is_local() const { return atoms <= 1 && legs.size() == atoms && dimensions == atoms && keyed == 0; }
};
void wire_fields(auto& wire, WireOf<Outline> auto& outline) {
  wire(outline.query, outline.legs, outline.atoms, outline.keyed, outline.dimensions, outline.anchor, outline.orders,
       outline.partial);
}

Outline outline_of(const Query& query, Shapes shapes, Catalogue& catalogue);

// Outlines that have between them, once each, the answers that changed rows can bear on. See Supplies::changed_rows.
std::vector<Outline> outlines_of_change(const Outline& whole, bool keeps_groups,
                                        std::span<const std::uint64_t> changed_rows, Catalogue& catalogue);

}  // namespace limno::cluster::planning
