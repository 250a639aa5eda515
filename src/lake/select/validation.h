#pragma once

#include <vector>

#include "lake/select/training.h"

namespace limno::lake {

// Judges sets of columns by rough fits, on training rows whose keys the fit has not seen.
class Validation {
 public:
  // Deals the groups into `folds`, and holds out the first `held` of them in turn.
  Validation(const Training& training, std::size_t folds, std::size_t held);

  // False if there are too few groups to hold any out.
  bool possible() const { return !splits_.empty(); }

  using Models = std::vector<learn::PredictorPtr>;  // one for each fold that is held out
  Models fit(std::span<const learn::Feature> features) const;

  // The sum of squared errors on the rows held out. For classes that is Brier's score, which unlike the area under
  // the ROC curve is steady on few rows and defined when a class is missing.
  double loss(const Choice& choice) const;
  // Its parts, one for each group that is held out. The order is always the same.
  Buffer<double> losses(const Models& models, std::span<const learn::Feature> features) const;
  Buffer<double> losses(const Choice& choice) const;

 private:
  struct Split {
    Buffer<RowId> fitted, held;
  };

  const Training& training_;
  std::vector<Split> splits_;
};

// Whether the losses `after` exceed those `before` by more than so many standard errors of their difference.
bool rises(std::span<const double> before, std::span<const double> after, double standard_errors = 0);

}  // namespace limno::lake
