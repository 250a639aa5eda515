#include "lake/evaluate/evaluation.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <iterator>
#include <set>

namespace limno::lake {
namespace {

constexpr std::size_t outer_folds = 5;

std::set<std::size_t> offers_used(const Fitted& fitted) {
  std::set<std::size_t> used;
  for (const Input& input : fitted.inputs) {
    if (input.offer) used.insert(*input.offer);
  }
  return used;
}

bool uses_join(const Fitted& fitted, std::span<const Offer> offers, const Candidate& candidate) {
  return std::ranges::any_of(offers_used(fitted), [&](std::size_t offer) {
    return offers[offer].candidate.path == candidate.path && offers[offer].candidate.columns == candidate.columns;
  });
}

// Those with one retrieval and aggregation lie together.
std::vector<Recipe> grid_around(const Recipe& asked, std::span<const Method> methods) {
  using enum Selection;
  constexpr std::array selections = {containment, best, full, greedy, automatic};
  constexpr std::array models = {learn::ModelKind::linear, learn::ModelKind::boosted};
  std::vector<Recipe> grid;
  for (const auto model : models) grid.push_back({asked.method, none, asked.aggregation, model});
  for (const auto aggregation : {Aggregation::first, Aggregation::mean, Aggregation::dfs}) {
    for (const auto model : models) {
      for (const auto selection : selections) grid.push_back({asked.method, selection, aggregation, model});
    }
  }
  for (const Method method : methods) {
    if (method == asked.method) continue;
    for (const auto selection : selections) grid.push_back({method, selection, asked.aggregation, asked.model});
  }
  return grid;
}

}  // namespace

Evaluation::Evaluation(const Task& task, Joiner& joiner, std::size_t splits, std::uint64_t seed, const Context& context)
    : task_(task), joiner_(joiner), seed_(seed), context_(context) {
  // Each five splits test every row once.
  for (std::uint64_t round = 0; splits_.size() < splits; ++round) {
    constexpr std::uint64_t stride = 0x9E3779B97F4A7C15U;
    for (auto& fold : learn::grouped_folds(task.rows, task.groups, task.labels, outer_folds, seed + (round * stride))) {
      if (splits_.size() == splits) break;
      Split split{.training = Buffer<RowId>(task.rows.size() - fold.size()), .test = std::move(fold)};
      std::ranges::set_difference(task.rows, split.test, split.training.begin());
      splits_.push_back(std::move(split));
    }
  }
}

Evaluation::Samples Evaluation::training_rows() const {
  Samples samples;
  for (const Split& split : splits_) samples.emplace_back(split.training);
  return samples;
}

std::vector<Fitted> Evaluation::select(const Recipe& recipe, const Samples& samples, const Offers& offers,
                                       const Context& context) {
  std::vector<Fitted> fits(samples.size());
  const auto is_known = [&](const Origin& origin) { return std::ranges::count(leaks_, origin, &Leak::origin) > 0; };
  Buffer<RowId> pending = rows_below(samples.size());
  while (!pending.empty()) {
    std::atomic<std::uint64_t> done = 0;
    context.progress("selecting", 0, pending.size());
    parallel_for(context, pending.size(), [&](std::size_t task, unsigned) {
      const RowId at = pending[task];
      fits[at] = select_inputs(recipe.selection, task_, offers[at], samples[at], recipe.model, seed_, context, leaks_);
      context.progress("selecting", ++done, pending.size());
    });
    for (const RowId at : pending) {
      for (const SetAside& left : fits[at].set_aside) {
        if (left.reason != SetAside::Reason::leak || !left.column) continue;
        Origin origin = origin_of(task_, offers[at], left.offer, *left.column);
        if (!is_known(origin)) leaks_.push_back({std::move(origin), left.why});
      }
    }
    // A leak that one sample had too few rows to prove would still flatter its score, so that sample chooses again.
    pending.clear();
    for (RowId at = 0; at < fits.size(); ++at) {
      const auto leaks = [&](const Input& input) {
        return is_known(origin_of(task_, offers[at], input.offer, input.column));
      };
      if (std::ranges::any_of(fits[at].inputs, leaks)) pending.push_back(at);
    }
  }
  return fits;
}

void Evaluation::train(std::vector<Fitted>& fits, const Recipe& recipe, const Samples& samples, const Offers& offers,
                       const Context& context) const {
  std::atomic<std::uint64_t> done = 0;
  context.progress("training", 0, fits.size());
  parallel_for(context, fits.size(), [&](std::size_t at, unsigned) {
    fits[at].train(task_, offers[at], samples[at], recipe.model, seed_, context);
    context.progress("training", ++done, fits.size());
  });
}

Scores Evaluation::score(const std::vector<Fitted>& fits, const Offers& offers) const {
  Scores scores{.by_split = std::vector<double>(splits_.size())};
  parallel_for(context_, splits_.size(), [&](std::size_t at, unsigned) {
    const Buffer<RowId>& rows = splits_[at].test;
    scores.by_split[at] = learn::score(task_.labels, rows, fits[at].predict(task_, offers[at], rows, context_));
  });
  return scores;
}

Trial Evaluation::try_recipe(const Recipe& recipe, const Offers& offers) {
  const auto start = std::chrono::steady_clock::now();
  Context silent = context_;
  silent.on_progress = nullptr;
  const Samples samples = training_rows();
  std::vector<Fitted> fits = select(recipe, samples, offers, silent);
  train(fits, recipe, samples, offers, silent);
  Trial trial{.recipe = recipe, .scores = score(fits, offers)};
  for (const Fitted& fit : fits) trial.joins += static_cast<double>(offers_used(fit).size());
  trial.joins /= static_cast<double>(std::max<std::size_t>(fits.size(), 1));
  trial.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return trial;
}

Augmentation Evaluation::run(const Recipe& recipe, Costs& costs) {
  const bool joins = recipe.selection != Selection::none;
  Samples samples = training_rows();
  samples.emplace_back(task_.rows);

  std::vector<std::vector<Candidate>> candidates(samples.size());
  if (joins) candidates = joiner_.retrieve(samples, recipe.method);
  costs.charge("retrieve");
  Offers offers = joiner_.offer(candidates, recipe.aggregation);
  costs.charge("merge");
  std::vector<Fitted> fits = select(recipe, samples, offers, context_);
  costs.charge("select");
  train(fits, recipe, samples, offers, context_);
  Augmentation result;
  if (joins) result.base_scores = try_recipe({.selection = Selection::none, .model = recipe.model}, offers).scores;
  costs.charge("train");
  result.scores = score(fits, offers);
  if (!joins) result.base_scores = result.scores;
  costs.charge("predict");

  result.offers = std::move(offers.back());
  result.fitted = std::move(fits.back());
  result.leaks = leaks_;
  for (const Offer& offer : result.offers) {
    std::size_t& count = result.chosen_by.emplace_back();
    for (std::size_t at = 0; at < splits_.size(); ++at)
      count += uses_join(fits[at], offers[at], offer.candidate) ? 1 : 0;
  }
  return result;
}

std::vector<Trial> Evaluation::compare(const Recipe& recipe, std::span<const Method> methods) {
  const std::vector<Recipe> grid = grid_around(recipe, methods);
  std::vector<Trial> trials;
  std::vector<std::vector<Candidate>> candidates;
  for (const Recipe& next : grid) {
    if (trials.empty() || trials.back().recipe.method != next.method) {
      candidates = joiner_.retrieve(training_rows(), next.method);
    }
    const Offers offers = joiner_.offer(candidates, next.aggregation);
    context_.progress("comparing", trials.size(), grid.size());
    trials.push_back(try_recipe(next, offers));
  }
  return trials;
}

}  // namespace limno::lake
