#pragma once

#include <optional>
#include <vector>

#include "lake/select/training.h"

namespace limno::lake {

// Some of the training rows as a table of their own, with the same columns and offers.
struct TrainingSample {
  Task task;
  std::vector<Offer> offers;
};

// Whole groups, in the mix of classes that all have, so that choosing costs no more for millions of rows than for tens
// of thousands. None if there are too few rows, or too few groups, to spare any.
std::optional<TrainingSample> sample_of(const Training& training);

}  // namespace limno::lake
