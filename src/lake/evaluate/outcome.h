#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "lake/selector.h"

// What an augmentation was asked for and what came of it, as plain data.
namespace limno::lake {

struct Recipe {
  Method method = Method::exact;
  Selection selection = Selection::automatic;
  Aggregation aggregation = Aggregation::mean;
  learn::ModelKind model = learn::ModelKind::boosted;

  bool operator==(const Recipe&) const = default;
};

// As the options spell them.
std::string_view option_name(Method method);
std::string_view option_name(Selection selection);
std::string_view option_name(Aggregation aggregation);
std::string_view option_name(learn::ModelKind model);

struct Scores {
  std::vector<double> by_split;

  // Both are 0 where there are too few splits.
  double mean() const;
  double deviation() const;  // of a sample
};

struct Trial {
  Recipe recipe;
  Scores scores;
  double joins = 0;    // tables used, on average
  double seconds = 0;  // to select, train and predict
};

struct StepCost {
  std::string_view name;
  double seconds = 0;
  std::size_t memory = 0;  // the most bytes that the process was seen to hold
};

}  // namespace limno::lake
