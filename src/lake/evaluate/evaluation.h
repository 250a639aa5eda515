#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lake/evaluate/costs.h"
#include "lake/joiner.h"

namespace limno::lake {

// The fit on all rows that have a target, and what fits like it score on keys that they have not seen.
struct Augmentation {
  std::vector<Offer> offers;
  Fitted fitted;

  Scores scores, base_scores;
  std::vector<std::size_t> chosen_by;  // for each offer, the splits that use it too
  std::vector<Leak> leaks;             // found by any fit
};

// Scores recipes on one set of splits, each of which holds out a fifth of the keys. Retrieval, selection and training
// are repeated for each split, and see its training rows alone. The one thing that they share is leaks: a column that
// any fit finds to be one is kept from all.
class Evaluation {
 public:
  Evaluation(const Task& task, Joiner& joiner, std::size_t splits, std::uint64_t seed, const Context& context);

  Augmentation run(const Recipe& recipe, Costs& costs);

  // Every selector with every aggregation and model, and with each of `methods` at the recipe's aggregation and model.
  std::vector<Trial> compare(const Recipe& recipe, std::span<const Method> methods);

 private:
  struct Split {
    Buffer<RowId> training, test;
  };
  using Samples = std::vector<std::span<const RowId>>;
  using Offers = std::vector<std::vector<Offer>>;  // for each sample

  Samples training_rows() const;
  std::vector<Fitted> select(const Recipe& recipe, const Samples& samples, const Offers& offers,
                             const Context& context);
  void train(std::vector<Fitted>& fits, const Recipe& recipe, const Samples& samples, const Offers& offers,
             const Context& context) const;
  Scores score(const std::vector<Fitted>& fits, const Offers& offers) const;
  Trial try_recipe(const Recipe& recipe, const Offers& offers);

  const Task& task_;
  Joiner& joiner_;
  std::uint64_t seed_;
  const Context& context_;
  std::vector<Split> splits_;
  std::vector<Leak> leaks_;
};

}  // namespace limno::lake
