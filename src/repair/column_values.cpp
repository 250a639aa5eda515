#include "repair/column_values.h"

#include <algorithm>

#include "engine/join/grouping.h"

namespace limno::blame {
namespace {

constexpr double most_oddness = 10;
// What is taken for granted of wrong cells: half hold a new value, and a quarter of the numbers lie far out.
constexpr double novel_if_wrong = 0.5, outlying_if_wrong = 0.25;
constexpr std::size_t fence_sample = 4096, fewest_for_fences = 8;

}  // namespace

ColumnValues::ColumnValues(ColumnPtr column, Runtime& runtime) : column_(std::move(column)) {
  Grouping grouping = group_rows({column_}, column_->size, runtime);
  ids_ = std::move(grouping.group_of_item);
  first_rows_ = std::move(grouping.first_items);
  counts_ = Buffer<std::uint32_t>::zeroed(first_rows_.size());
  for (const RowId id : ids_) ++counts_[id];
  double singles = 0;
  for (RowId id = 0; id < counts_.size(); ++id) {
    if (is_null(first_rows_[id])) continue;
    singles += counts_[id] == 1 ? 1 : 0;
    equal_pairs_ += counts_[id] * (counts_[id] - 1.0);
  }
  novelty_ = (singles + 1) / static_cast<double>(column_->size - column_->nulls + 2);
  if (column_->type.kind != Kind::text) find_fences();
}

double ColumnValues::number(RowId row) const {
  return column_->type.kind == Kind::floating ? column_->reals[row] : static_cast<double>(column_->ints[row]);
}

// Tukey's outer fences.
void ColumnValues::find_fences() {
  std::vector<double> sample;
  for (std::size_t row = 0; row < column_->size; row += column_->size / fence_sample + 1) {
    if (column_->state(row) == State::value) sample.push_back(number(row));
  }
  if (sample.size() < fewest_for_fences) return;
  std::ranges::sort(sample);
  const double low = sample[sample.size() / 4], high = sample[sample.size() * 3 / 4];
  low_fence_ = low - 3 * (high - low);
  high_fence_ = high + 3 * (high - low);
  const auto outside = std::ranges::count_if(sample, [&](double x) { return x < low_fence_ || x > high_fence_; });
  outlying_ = std::max<double>(outside, 1) / static_cast<double>(sample.size());
}

double ColumnValues::oddness(RowId row) const {
  if (is_null(row)) return 1;
  double ratio = rows_like(row) == 1 ? novel_if_wrong / novelty_ : 1;
  if (outlying_ < 1 && column_->state(row) == State::value) {
    const double beyond = std::max(low_fence_ - number(row), number(row) - high_fence_);
    // Even a long tail seldom reaches ten times the width of the fences.
    const bool remote = high_fence_ > low_fence_ && beyond > 10 * (high_fence_ - low_fence_);
    if (beyond > 0) ratio = std::max(ratio, (remote ? 1 : outlying_if_wrong) / outlying_);
  }
  return std::clamp(ratio, 1.0, most_oddness);
}

}  // namespace limno::blame
