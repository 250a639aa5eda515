#pragma once

#include "discover/matching/pairing.h"

namespace limno::discovery::matching {

// A similarity function or a declared model on one column, or a model on whole rows.
struct Likeness {
  std::string name;
  MatcherPtr matcher;
  std::optional<std::size_t> column;  // of the pairing; none for whole rows
  std::vector<double> bounds;         // from tight to loose
  bool is_model = false, is_distance = false;

  bool reaches(double score, double bound) const { return is_distance ? score <= bound : score >= bound; }
  ColumnBits bits() const { return column ? bit(*column) : 0; }
  // Over the variables a and b, with a constant bound on the call itself so that the engine can use an index.
  std::string condition(const Pairing& pairing, double bound) const;
};

// Those that suit each text column, and the models that accept the columns or the rows.
std::vector<Likeness> likenesses(const Pairing& pairing, std::span<const DeclaredModel> models);

// NaN where a side is null. There are none if the budget does not allow them.
std::vector<double> score_pairs(const Pairing& pairing, const Likeness& likeness, std::span<const RowPair> pairs,
                                Mining& mining);

// The pairs within the loosest bound, and their scores; none if they are too many or too dear.
std::pair<Pool, std::vector<double>> similar_pairs(const Pairing& pairing, const Likeness& likeness, Mining& mining);

}  // namespace limno::discovery::matching
