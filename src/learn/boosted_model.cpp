// The boosted Predictor: LightGBM's settings, the choice of how many trees, and their saved form.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "learn/booster.h"
#include "learn/predictor_parts.h"

namespace limno::learn {
namespace {

constexpr float missing_input = std::numeric_limits<float>::quiet_NaN();
constexpr double most_tree_categories = 1U << 24U;  // a float counts no further

// Trees see floats.
float narrow(double value, bool categorical) {
  if (categorical) return value >= 0 && value < most_tree_categories ? static_cast<float>(value) : missing_input;
  constexpr double largest = std::numeric_limits<float>::max();
  return std::isnan(value) ? missing_input : static_cast<float>(std::clamp(value, -largest, largest));
}

// Row after row.
Buffer<float> gather(std::span<const Feature> features, std::span<const RowId> rows) {
  Buffer<float> table(rows.size() * features.size());
  constexpr std::size_t block = 256;
  for (std::size_t begin = 0; begin < rows.size(); begin += block) {
    for (std::size_t j = 0; j < features.size(); ++j) {
      const Buffer<double>& values = *features[j].values;
      for (std::size_t i = begin; i < std::min(begin + block, rows.size()); ++i)
        table[i * features.size() + j] = narrow(values[rows[i]], features[j].categorical);
    }
  }
  return table;
}

class BoostedModel final : public MarginModel {
 public:
  explicit BoostedModel(std::vector<Tree> trees) : trees_(std::move(trees)) {}

  void add_margins(std::span<const Feature> features, std::span<const RowId> rows,
                   std::span<double> margins) const override {
    const Buffer<float> table = gather(features, rows);
    const std::size_t width = margins.size() / rows.size();
    for (std::size_t t = 0; t < trees_.size(); ++t) {
      const std::size_t output = t % width;
      for (std::size_t i = 0; i < rows.size(); ++i)
        margins[i * width + output] += trees_[t].value_for({table.data() + i * features.size(), features.size()});
    }
  }

  void save(std::string& text) const override {
    const auto out = std::back_inserter(text);
    fmt::format_to(out, "{}\n", trees_.size());
    for (const Tree& tree : trees_) {
      fmt::format_to(out, "{}", tree.category_sets.size());
      for (const auto& set : tree.category_sets) fmt::format_to(out, " {} {}", set.size(), fmt::join(set, " "));
      fmt::format_to(out, " {}", tree.nodes.size());
      for (const TreeNode& node : tree.nodes) {
        fmt::format_to(out, " {} {}", node.value, node.low);
        if (node.low != 0)
          fmt::format_to(out, " {} {} {} {:d}", node.high, node.feature, node.category_set, node.missing_low);
      }
      text += '\n';
    }
  }

 private:
  std::vector<Tree> trees_;  // each output's in turn
};

Tree load_tree(SavedModel& saved, std::size_t features) {
  Tree tree;
  for (std::size_t sets = saved.count(); sets > 0; --sets) {
    auto& set = tree.category_sets.emplace_back();
    for (std::size_t words = saved.count(); words > 0; --words)
      set.push_back(static_cast<std::uint32_t>(saved.below(std::size_t{1} << 32U)));
  }
  const std::size_t size = saved.count();
  for (std::size_t i = 0; i < size; ++i) {
    TreeNode& node = tree.nodes.emplace_back();
    node.value = saved.number();
    node.low = static_cast<std::uint32_t>(saved.below(size));
    if (node.low == 0) continue;
    node.high = static_cast<std::uint32_t>(saved.below(size));
    node.feature = static_cast<std::uint32_t>(saved.below(features));
    node.category_set = static_cast<std::uint16_t>(saved.below(std::size_t{1} << 16U));
    node.missing_low = saved.below(2) == 1;
  }
  SavedModel::require(is_tree(tree));
  return tree;
}

std::string objective_of(std::size_t classes) {
  if (classes == 0) return "objective=regression metric=l2";
  if (classes == 2) return "objective=binary metric=binary_logloss";
  return fmt::format("objective=multiclass metric=multi_logloss num_class={}", classes);
}

struct Plan {
  std::string settings;
  int most_rounds = 0;
  int patience = 0;  // rounds without a gain before it stops
};

Plan plan_for(const Lesson& lesson) {
  const auto rows = static_cast<double>(lesson.rows.size()), width = static_cast<double>(lesson.features.size());
  const double rate = lesson.rough ? 0.2 : 0.08;
  const int leaves = lesson.rough ? 8 : 16;
  const int least_rows = static_cast<int>(std::clamp(rows / 20, 1.0, 10.0));
  const double share = std::clamp(3 / std::sqrt(width), 0.1, 0.8);
  std::vector<std::size_t> categorical;
  for (std::size_t j = 0; j < lesson.features.size(); ++j)
    if (lesson.features[j].categorical) categorical.push_back(j);
  std::string settings = fmt::format(
      "{} learning_rate={} num_leaves={} min_data_in_leaf={} feature_fraction={} max_bin={} lambda_l2=3 "
      "min_data_in_bin=1 min_data_per_group={} bin_construct_sample_cnt=20000 enable_bundle=false seed={}",
      objective_of(lesson.link.classes), rate, leaves, least_rows, width < 4 ? 1 : share, lesson.rough ? 31 : 63,
      least_rows, lesson.seed % 1000003);
  if (!categorical.empty()) settings += fmt::format(" categorical_feature={}", fmt::join(categorical, ","));
  return {.settings = settings, .most_rounds = lesson.rough ? 60 : 500, .patience = lesson.rough ? 6 : 20};
}

Buffer<std::int32_t> places_where(const Lesson& lesson, std::size_t fold, bool inside) {
  Buffer<std::int32_t> places;
  for (std::size_t place = 0; place < lesson.folds.size(); ++place)
    if ((lesson.folds[place] == fold) == inside) places.push_back(static_cast<std::int32_t>(place));
  return places;
}

// Grows it until the held-out loss has stopped falling, and gives the number of rounds at which it was least.
int best_rounds(Booster& booster, const Plan& plan, const Context& context) {
  constexpr double least_gain = 0.001;
  int best = 1;
  double least = std::numeric_limits<double>::infinity();
  for (int round = 1; round <= plan.most_rounds && round <= best + plan.patience; ++round) {
    context.check_cancelled();
    booster.grow();
    if (const double loss = booster.held_out_loss(); loss < least * (1 - least_gain)) {
      least = loss;
      best = round;
    }
  }
  return best;
}

Learnt learnt_from(const Booster& booster, int rounds) {
  return {std::make_unique<BoostedModel>(booster.trees(rounds)), booster.gains(rounds)};
}

}  // namespace

Learnt fit_boosted(const Lesson& lesson, const Context& context) {
  const Plan plan = plan_for(lesson);
  const BinnedRows all(gather(lesson.features, lesson.rows), lesson.targets, {}, plan.settings);
  int rounds = 2 * plan.patience;
  Buffer<double> held_out_margins;
  if (lesson.fold_count != 0) {
    const BinnedRows taught(all, places_where(lesson, 0, false)), held_out(all, places_where(lesson, 0, true));
    Booster trial(taught, &held_out);
    rounds = best_rounds(trial, plan, context);
    Learnt tried = learnt_from(trial, rounds);
    if (lesson.rough) return tried;
    Buffer<RowId> rows;
    for (const std::int32_t place : places_where(lesson, 0, true))
      rows.push_back(lesson.rows[static_cast<std::size_t>(place)]);
    held_out_margins = Buffer<double>::zeroed(rows.size() * lesson.link.width());
    tried.model->add_margins(lesson.features, rows, held_out_margins);
  }
  Booster booster(all);
  for (int round = 0; round < rounds; ++round) {
    context.check_cancelled();
    booster.grow();
  }
  Learnt learnt = learnt_from(booster, rounds);
  learnt.held_out_margins = std::move(held_out_margins);
  return learnt;
}

std::unique_ptr<const MarginModel> load_boosted(SavedModel& saved, std::size_t features, std::size_t width) {
  std::vector<Tree> trees;
  for (std::size_t left = saved.count(); left > 0; --left) trees.push_back(load_tree(saved, features));
  SavedModel::require(trees.size() % width == 0);
  return std::make_unique<BoostedModel>(std::move(trees));
}

}  // namespace limno::learn
