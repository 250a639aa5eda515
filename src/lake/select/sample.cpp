#include "lake/select/sample.h"

#include <algorithm>

namespace limno::lake {
namespace {

constexpr std::size_t enough_sampled_rows = 30'000, enough_sampled_groups = 5000;

std::vector<ColumnPtr> rows_of_columns(std::vector<ColumnPtr> columns, std::span<const RowId> rows) {
  for (ColumnPtr& column : columns) column = share(column->take(rows));
  return columns;
}

}  // namespace

std::optional<TrainingSample> sample_of(const Training& training) {
  const Task& task = training.task;
  const std::size_t parts =
      std::min(training.rows.size() / enough_sampled_rows, training.count_groups() / enough_sampled_groups);
  if (parts < 2) return std::nullopt;
  const auto folds = learn::grouped_folds(training.rows, task.groups, task.labels, parts, training.seed);
  const Buffer<RowId>& rows = folds.front();

  TrainingSample sample{.task = {.key = rows_of_columns(task.key, rows),
                                 .names = task.names,
                                 .columns = rows_of_columns(task.columns, rows),
                                 .ignored = task.ignored,
                                 .labels = {.classes = task.labels.classes},
                                 .rows = rows_below(rows.size())},
                        .offers = {training.offers.begin(), training.offers.end()}};
  for (const RowId row : rows) {
    sample.task.labels.values.push_back(task.labels.values[row]);
    sample.task.groups.push_back(task.groups[row]);
  }
  parallel_for(training.context, sample.offers.size(), [&](std::size_t at, unsigned) {
    const Merged& whole = *training.offers[at].merged;
    Merged part{.brought = whole.brought, .columns = rows_of_columns(whole.columns, rows)};
    for (const RowId row : rows) part.matched.push_back(whole.matched[row]);
    sample.offers[at].merged = std::make_shared<const Merged>(std::move(part));
  });
  return sample;
}

}  // namespace limno::lake
