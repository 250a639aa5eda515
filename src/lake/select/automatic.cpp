#include "lake/select/automatic.h"

#include <algorithm>
#include <numeric>

#include "lake/select/screen.h"
#include "lake/select/validation.h"
#include "learn/shuffle.h"

namespace limno::lake {
namespace {

constexpr std::size_t most_columns = 64;
constexpr std::size_t fold_count = 3;
// With this many keys, one fold is enough to judge by.
constexpr std::size_t many_groups = 1500;
// The share of the loss that an offer must save to be worth a join.
constexpr double least_gain = 0.001;
// A useless offer saves that about half the time. One is sure to help if it saves this many standard errors.
constexpr double sure_gain = 2.5;
// The others must save this many together.
constexpr double joint_gain = 1;

enum class Worth : std::uint8_t { none, doubtful, sure };

Worth worth_of(std::span<const double> losses, std::span<const double> without) {
  const auto total = [](std::span<const double> parts) { return std::accumulate(parts.begin(), parts.end(), 0.0); };
  if (total(without) <= total(losses) * (1 + least_gain)) return Worth::none;
  return rises(losses, without, sure_gain) ? Worth::sure : Worth::doubtful;
}

// The features, with one offer's values dealt to other rows.
std::vector<learn::Feature> scrambled(const Choice& choice, std::size_t offer, std::span<const RowId> rows,
                                      std::span<const RowId> donors) {
  auto features = features_of(choice);
  for (std::size_t column = 0; column < choice.size(); ++column) {
    if (choice[column]->input.offer != offer) continue;
    const Buffer<double>& values = *features[column].values;
    auto dealt = Buffer<double>::copy_of(values);
    for (std::size_t at = 0; at < rows.size(); ++at) dealt[rows[at]] = values[donors[at]];
    features[column].values = std::make_shared<const Buffer<double>>(std::move(dealt));
  }
  return features;
}

Choice used_by(const Validation::Models& models, const Choice& choice) {
  std::vector<double> importances(choice.size());
  for (const auto& model : models) {
    std::ranges::transform(importances, model->importances(), importances.begin(), std::plus());
  }
  Choice used;
  for (std::size_t column = 0; column < choice.size(); ++column) {
    if (importances[column] > 0 || !choice[column]->input.offer) used.push_back(choice[column]);
  }
  return used;
}

}  // namespace

Choice choose_automatically(const Training& training, const Choice& usable, std::vector<SetAside>& set_aside) {
  Choice screened = screen(training, usable, most_columns, set_aside);
  const Validation validation(training, fold_count, training.count_groups() < many_groups ? fold_count : 1);
  if (offers_in(screened).empty() || !validation.possible()) return screened;

  const auto features = features_of(screened);
  const auto models = validation.fit(features);
  const Buffer<double> losses = validation.losses(models, features);
  Choice base = base_of(screened);
  if (!rises(losses, validation.losses(base))) return base;

  const Choice used = used_by(models, screened);
  const auto offers = offers_in(used);
  const Buffer<RowId> donors = learn::shuffled(Buffer<RowId>::copy_of(training.rows), training.seed);
  std::vector<Worth> worth(training.offers.size(), Worth::none);
  parallel_for(training.context, offers.size(), [&](std::size_t at, unsigned) {
    const auto without = scrambled(screened, offers[at], training.rows, donors);
    worth[offers[at]] = worth_of(losses, validation.losses(models, without));
  });
  Choice sure = with_offers(used, [&](std::size_t offer) { return worth[offer] == Worth::sure; });
  Choice likely = with_offers(used, [&](std::size_t offer) { return worth[offer] != Worth::none; });
  // The doubtful ones were picked on these rows, so they are judged by the fit that came before the picking.
  if (likely.size() > sure.size() && rises(losses, validation.losses(sure), joint_gain)) return likely;
  return sure;
}

}  // namespace limno::lake
