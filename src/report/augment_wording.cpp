#include "report/augment_wording.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "base/text.h"
#include "report/charts.h"

namespace limno::augmented {
namespace {

constexpr double least_shown = 0.0005;  // scores have three decimals

std::string headline_without_joins(const AugmentReport& report) {
  const std::string why = report.recipe.selection == lake::Selection::none ? "No table is joined"
                          : report.candidates == 0                         ? "No table of the lake can be joined"
                                                                           : "No table of the lake helps";
  if (report.scores.by_split.empty()) return fmt::format("{}: {} is predicted without one", why, report.target);
  return fmt::format("{}: the {} of {} is {} without one", why, metric(report), report.target,
                     score(report.base_scores.mean()));
}

}  // namespace

lake::Scores gains(const AugmentReport& report) {
  lake::Scores gained = report.scores;
  for (std::size_t i = 0; i < gained.by_split.size(); ++i) gained.by_split[i] -= report.base_scores.by_split.at(i);
  return gained;
}

Effect effect(const AugmentReport& report) {
  if (report.scores.by_split.empty()) return Effect::unscored;
  const lake::Scores gained = gains(report);
  if (std::abs(gained.mean()) <= std::max(gained.deviation(), least_shown)) return Effect::unclear;
  return gained.mean() > 0 ? Effect::gain : Effect::loss;
}

bool has_joined(const AugmentReport& report) {
  return !report.joins.empty() || report.scores.by_split != report.base_scores.by_split;
}

std::string_view metric(const AugmentReport& report) { return report.classes.empty() ? "R²" : "AUC"; }

std::string headline(const AugmentReport& report) {
  if (report.joins.empty()) return headline_without_joins(report);
  const std::string tables = counted(report.joins.size(), "join");
  const bool one = report.joins.size() == 1;
  const std::string what = fmt::format("the {} of {}", metric(report), report.target);
  const std::string before = score(report.base_scores.mean()), after = score(report.scores.mean());
  const Effect found = effect(report);
  if (found == Effect::unscored)
    return fmt::format("{} {} used to predict {}", tables, one ? "is" : "are", report.target);
  if (found == Effect::unclear) {
    return fmt::format("{} make{} no clear difference to {}: {}, against {}", tables, one ? "s" : "", what, after,
                       before);
  }
  return fmt::format("{} {}{} {} from {} to {}", tables, found == Effect::gain ? "raise" : "lower", one ? "s" : "",
                     what, before, after);
}

std::string task(const AugmentReport& report) {
  // Splits, and so the count, go by the key's first column.
  const std::string keys = report.key.size() == 1 ? counted(report.keys, "key")
                                                  : counted(report.keys, "value") + " of " + report.key.front();
  return fmt::format("{}: {}, {} ({}{}){} · {} among {}", report.table, counted(report.rows, "row"), keys,
                     report.key.size() == 1 ? "" : "joined on ", fmt::join(report.key, ", "),
                     report.classes.empty() ? "" : ", " + counted(report.classes.size(), "class", "classes"),
                     counted(report.candidates, "candidate"), counted(report.lake_tables, "table"));
}

std::string method(const lake::Recipe& recipe) {
  return fmt::format("--method {} --select {} --aggregate {} --model {}", lake::option_name(recipe.method),
                     lake::option_name(recipe.selection), lake::option_name(recipe.aggregation),
                     lake::option_name(recipe.model));
}

std::string splits_won(const AugmentReport& report) {
  const std::vector<double> gained = gains(report).by_split;
  return fmt::format("better in {} of {}", std::ranges::count_if(gained, [](double gain) { return gain > 0; }),
                     counted(gained.size(), "split"));
}

std::string scoring(const AugmentReport& report) {
  const std::size_t splits = report.scores.by_split.size();
  if (splits == 0) return "It was fitted on all rows, and not scored.";
  if (splits == 1) return "Scores are from one split, on keys that its fit has not seen.";
  return fmt::format("Scores are the mean ± deviation of {} splits, each on keys that its fit has not seen.", splits);
}

std::string score(double value, bool sign) {
  if (std::abs(value) < least_shown) return "0.000";
  const std::string text = std::abs(value) < 1000 ? fmt::format("{:.3f}", value) : fmt::format("{:.1e}", value);
  return sign && value > 0 ? "+" + text : text;
}

std::string spread(const lake::Scores& scores, bool sign) {
  return score(scores.mean(), sign) + (scores.by_split.size() > 1 ? " ± " + score(scores.deviation()) : "");
}

std::string share(double part) {
  constexpr std::uint64_t whole = 1'000'000'000;
  return percent_text(static_cast<std::uint64_t>(std::llround(part * whole)), whole);
}

std::string megabytes(std::size_t bytes) { return with_commas((bytes + (1U << 19U)) >> 20U) + " MB"; }

std::string_view reason_name(lake::SetAside::Reason reason) {
  return std::array{"accidental_overlap", "near_copy", "empty", "leak"}.at(static_cast<std::size_t>(reason));
}

std::string subject(const AugmentReport& report, const AugmentReport::LeftOut& left_out) {
  const std::string& table = left_out.table.empty() ? report.table : left_out.table;
  if (!left_out.column.empty()) return fmt::format("'{}' of {}", left_out.column, table);
  return left_out.on.empty() ? table : fmt::format("{} (on {})", table, left_out.on);
}

Grid grid_of(const std::vector<lake::Trial>& trials) {
  Grid grid;
  const auto merit = [](const lake::Trial& trial) { return std::pair(trial.scores.mean(), -trial.seconds); };
  for (const lake::Trial& trial : trials) {
    if (std::ranges::count(grid.selections, trial.recipe.selection) == 0)
      grid.selections.push_back(trial.recipe.selection);
    if (grid.best == nullptr || merit(trial) > merit(*grid.best)) grid.best = &trial;
  }
  std::ranges::sort(grid.selections);
  const auto order = [](const Grid::Line& line) {
    return std::tuple(line.recipe.model, line.recipe.method, line.recipe.aggregation);
  };
  for (const lake::Trial& trial : trials) {
    Grid::Line fresh{trial.recipe, std::vector<const lake::Trial*>(grid.selections.size())};
    auto line = std::ranges::lower_bound(grid.lines, order(fresh), {}, order);
    if (line == grid.lines.end() || order(*line) != order(fresh)) line = grid.lines.insert(line, std::move(fresh));
    line->trials[std::ranges::find(grid.selections, trial.recipe.selection) - grid.selections.begin()] = &trial;
  }
  return grid;
}

}  // namespace limno::augmented
