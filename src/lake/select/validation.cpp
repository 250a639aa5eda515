#include "lake/select/validation.h"

#include <algorithm>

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

double Validation::loss(const Models& models, std::span<const learn::Feature> features) const {
  const learn::Labels& labels = training_.task.labels;
  const std::size_t width = labels.width();
  double sum = 0;
  for (std::size_t at = 0; at < splits_.size(); ++at) {
    const Buffer<RowId>& rows = splits_[at].held;
    const Buffer<double> predictions = models[at]->predict(features, rows, training_.context);
    for (std::size_t cell = 0; cell < predictions.size(); ++cell) {
      double truth = labels.values[rows[cell / width]];
      if (width > 1) truth = truth == static_cast<double>(cell % width) ? 1 : 0;
      sum += (predictions[cell] - truth) * (predictions[cell] - truth);
    }
  }
  return sum;
}

double Validation::loss(const Choice& choice) const {
  const auto features = features_of(choice);
  return loss(fit(features), features);
}

}  // namespace limno::lake
