#pragma once

#include <span>
#include <vector>

#include "lake/selector.h"

namespace limno::lake {

// What one call of select_inputs may look at.
struct Training {
  const Task& task;
  std::span<const Offer> offers;
  std::span<const RowId> rows;  // those of a group lie together
  learn::ModelKind model;
  std::uint64_t seed;
  const Context& context;

  // Calls `use` with the rows of each group.
  template <typename Use>
  void for_each_group(Use&& use) const {
    for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      while (end < rows.size() && task.groups[rows[end]] == task.groups[rows[begin]]) ++end;
      use(rows.subspan(begin, end - begin));
    }
  }

  std::size_t count_groups() const {
    std::size_t count = 0;
    for_each_group([&](std::span<const RowId>) { ++count; });
    return count;
  }
};

// A column that a model could learn from.
struct Usable {
  Input input;
  learn::Feature feature;
};

// The base table's come first, then each offer's.
using Choice = std::vector<const Usable*>;

inline std::vector<learn::Feature> features_of(const Choice& choice) {
  std::vector<learn::Feature> features;
  features.reserve(choice.size());
  for (const Usable* column : choice) features.push_back(column->feature);
  return features;
}

// The columns of the base table and of the offers that `wanted` accepts.
template <typename Wanted>
Choice with_offers(Choice choice, Wanted wanted) {
  std::erase_if(choice, [&](const Usable* column) { return column->input.offer && !wanted(*column->input.offer); });
  return choice;
}

inline Choice base_of(const Choice& choice) {
  return with_offers(choice, [](std::size_t) { return false; });
}

// Those that have a column in `choice`, in its order.
inline std::vector<std::size_t> offers_in(const Choice& choice) {
  std::vector<std::size_t> offers;
  for (const Usable* column : choice) {
    const auto offer = column->input.offer;
    if (offer && (offers.empty() || offers.back() != *offer)) offers.push_back(*offer);
  }
  return offers;
}

}  // namespace limno::lake
