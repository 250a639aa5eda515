#pragma once

#include <span>
#include <vector>

#include "learn/predictor_parts.h"

namespace limno::learn {

struct Ridge {
  std::vector<double> weights;      // one for each column, for one output after another
  Buffer<double> held_out_margins;  // as in Learnt
};

// Least squares, or logistic or multinomial regression, with the penalty on squared weights that does best on the
// lesson's folds. `design` is column after column, each with a number for every place: first ones, whose weight is
// free, then centred columns of about one scale.
Ridge fit_ridge(std::span<const float> design, std::size_t columns, const Lesson& lesson, const Context& context);

}  // namespace limno::learn
