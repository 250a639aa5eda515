#include "lake/select/validation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace limno::lake {

Validation::Validation(const Training& training, std::size_t folds, std::size_t held) : training_(training) {
  if (training.count_groups() < folds) return;
  const auto dealt =
      learn::grouped_folds(training.rows, training.task.groups, training.task.labels, folds, training.seed);
  for (std::size_t fold = 0; fold < dealt.size() && splits_.size() < held; ++fold) {
    Split split{.held = Buffer<RowId>::copy_of(dealt[fold])};
    for (std::size_t other = 0; other < dealt.size(); ++other) {
      if (other != fold) split.fitted.append(dealt[other]);
    }
    std::ranges::sort(split.fitted);
    if (!split.held.empty() && !split.fitted.empty()) splits_.push_back(std::move(split));
  }
}

Validation::Models Validation::fit(std::span<const learn::Feature> features) const {
  const learn::Fitting fitting{
      .kind = training_.model, .rough = true, .seed = training_.seed, .groups = training_.task.groups};
  Models models(splits_.size());
  parallel_for(training_.context, splits_.size(), [&](std::size_t at, unsigned) {
    models[at] = learn::fit(features, training_.task.labels, splits_[at].fitted, fitting, training_.context);
  });
  return models;
}

Buffer<double> Validation::losses(const Models& models, std::span<const learn::Feature> features) const {
  const learn::Labels& labels = training_.task.labels;
  const Buffer<RowId>& groups = training_.task.groups;
  const std::size_t width = labels.width();
  Buffer<double> sums;
  for (std::size_t at = 0; at < splits_.size(); ++at) {
    const Buffer<RowId>& rows = splits_[at].held;
    const Buffer<double> predictions = models[at]->predict(features, rows, training_.context);
    for (std::size_t place = 0; place < rows.size(); ++place) {
      if (place == 0 || groups[rows[place]] != groups[rows[place - 1]]) sums.push_back(0);
      for (std::size_t label = 0; label < width; ++label) {
        double truth = labels.values[rows[place]];
        if (width > 1) truth = truth == static_cast<double>(label) ? 1 : 0;
        const double error = predictions[(place * width) + label] - truth;
        sums[sums.size() - 1] += error * error;
      }
    }
  }
  return sums;
}

Buffer<double> Validation::losses(const Choice& choice) const {
  const auto features = features_of(choice);
  return losses(fit(features), features);
}

double Validation::loss(const Choice& choice) const {
  const Buffer<double> parts = losses(choice);
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

bool rises(std::span<const double> before, std::span<const double> after, double standard_errors) {
  const auto count = static_cast<double>(before.size());
  double rise = 0;
  for (std::size_t at = 0; at < before.size(); ++at) rise += after[at] - before[at];
  double variance = 0;
  for (std::size_t at = 0; at < before.size(); ++at) {
    const double deviation = after[at] - before[at] - (rise / count);
    variance += deviation * deviation;
  }
  return rise > standard_errors * std::sqrt(variance);
}

}  // namespace limno::lake
