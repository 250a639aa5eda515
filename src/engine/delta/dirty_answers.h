#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/join/row_counts.h"
#include "engine/plan/inputs.h"

// The answers of a query that have at least one *dirty* item. Each is found once, at its first dirty input.
namespace limno::upkeep {

struct DirtyInput {
  Tuples all;
  RowList dirty;  // rising items; null when all are dirty
};

struct DirtyCounts {
  Count total = 0;
  std::vector<Count> by_case;
  // For each input, by the rows of its first variable.
  std::vector<std::shared_ptr<const RowCounts>> by_row;
};

// Calls `use` with lists of inputs whose answers are the wanted ones, and share none.
void for_dirty_joins(std::span<const DirtyInput> inputs, const std::function<void(const Inputs&)>& use);

// No answer meets two `cases`. With `symmetric` there is one, two inputs hold the same rows, and they may change
// places.
DirtyCounts count_dirty_answers(std::span<const ir::Exprs> cases, std::span<const DirtyInput> inputs, bool symmetric,
                                Runtime& runtime);

}  // namespace limno::upkeep
