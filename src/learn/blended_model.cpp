// Trees and a linear model err in different ways, so their weighted mean usually beats both: the trees find steps and
// interactions, and the linear model follows trends with fewer rows.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "learn/predictor_parts.h"

namespace limno::learn {
namespace {

class BlendedModel final : public MarginModel {
 public:
  BlendedModel(double linear_share, std::unique_ptr<const MarginModel> linear, std::unique_ptr<const MarginModel> trees)
      : linear_share_(linear_share), linear_(std::move(linear)), trees_(std::move(trees)) {}

  void add_margins(std::span<const Feature> features, std::span<const RowId> rows,
                   std::span<double> margins) const override {
    auto of_linear = Buffer<double>::zeroed(margins.size()), of_trees = Buffer<double>::zeroed(margins.size());
    linear_->add_margins(features, rows, of_linear);
    trees_->add_margins(features, rows, of_trees);
    for (std::size_t i = 0; i < margins.size(); ++i) margins[i] += std::lerp(of_trees[i], of_linear[i], linear_share_);
  }

  void save(std::string& text) const override {
    text += fmt::format("{}\n", linear_share_);
    linear_->save(text);
    trees_->save(text);
  }

 private:
  double linear_share_;
  std::unique_ptr<const MarginModel> linear_, trees_;
};

// For a row of the first fold, on average, but for a constant.
double held_out_log_likelihood(const Lesson& lesson, const Learnt& linear, const Learnt& trees, double linear_share) {
  const Link& link = lesson.link;
  std::vector<double> margins(link.width());
  double sum = 0, count = 0;
  for (std::size_t place = 0, next = 0; place < lesson.rows.size(); ++place) {
    if (lesson.folds[place] != 0) continue;
    for (double& margin : margins) {
      margin = std::lerp(trees.held_out_margins[next], linear.held_out_margins[next], linear_share);
      ++next;
    }
    ++count;
    const double target = lesson.targets[place];
    if (link.classes == 0) {
      sum += (margins[0] - target) * (margins[0] - target);
      continue;
    }
    link.apply(margins);
    const double chance =
        link.classes > 2 ? margins[static_cast<std::size_t>(target)] : 1 - std::abs(target - margins[0]);
    sum += std::log(std::max(chance, 1e-12));
  }
  return link.classes == 0 ? -std::log(std::max(sum / count, 1e-12)) / 2 : sum / count;
}

// The mean of the shares, each weighed by its likelihood. So it is near a half until the held-out groups say otherwise.
double linear_share_of(const Lesson& lesson, const Learnt& linear, const Learnt& trees) {
  constexpr std::size_t steps = 20;
  std::array<double, steps + 1> fits{};
  for (std::size_t step = 0; step <= steps; ++step) {
    fits.at(step) = held_out_log_likelihood(lesson, linear, trees, static_cast<double>(step) / steps);
  }
  const double best = std::ranges::max(fits);
  const double groups = static_cast<double>(lesson.groups) / static_cast<double>(lesson.fold_count);
  double sum = 0, weights = 0;
  for (std::size_t step = 0; step <= steps; ++step) {
    const double weight = std::exp(groups * (fits.at(step) - best));
    sum += weight * static_cast<double>(step) / steps;
    weights += weight;
  }
  return sum / weights;
}

}  // namespace

Learnt fit_blended(const Lesson& lesson, const Context& context) {
  Learnt trees = fit_boosted(lesson, context), linear = fit_linear(lesson, context);
  const double share = linear.held_out_margins.empty() ? 0 : linear_share_of(lesson, linear, trees);
  scale_to_one(trees.importances);
  scale_to_one(linear.importances);
  for (std::size_t i = 0; i < trees.importances.size(); ++i) {
    trees.importances[i] = std::lerp(trees.importances[i], linear.importances[i], share);
  }
  return {std::make_unique<BlendedModel>(share, std::move(linear.model), std::move(trees.model)),
          std::move(trees.importances)};
}

std::unique_ptr<const MarginModel> load_blended(SavedModel& saved, std::size_t features, std::size_t width) {
  const double share = saved.number();
  SavedModel::require(share >= 0 && share <= 1);
  auto linear = load_linear(saved, features, width);
  return std::make_unique<BlendedModel>(share, std::move(linear), load_boosted(saved, features, width));
}

}  // namespace limno::learn
