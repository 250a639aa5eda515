#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/augment_wording.h"
#include "report/charts.h"
#include "report/plots.h"
#include "report/search_report.h"

namespace limno::augmented {
namespace {

constexpr std::string_view augment_style = R"css(
.card > p.soft { margin-top: 10px; font-size: 13px; }
.card > p.soft + p.soft { margin-top: -2px; }
.bars .bar { width: 24%; min-width: 80px; }
.bars .figure { width: 1%; }
.bars svg { display: inline-block; }
.steps .bar { width: 36%; }
.steps .figure, .steps th + th { padding-left: 18px; }
.steps td { padding-top: 4px; padding-bottom: 4px; }
.name-cell { min-width: 180px; overflow-wrap: anywhere; }
.aside table { min-width: 640px; }
.aside .name-cell { width: 32%; }
.chips { display: flex; flex-wrap: wrap; gap: 4px; align-items: baseline; margin-top: -2px; font-size: 12px; }
.chips code { padding: 0 6px; background: var(--track); border-radius: 4px; font-size: 12px; overflow-wrap: anywhere; }
.leaks { border-left: 4px solid var(--warn); }
.grid table { border-collapse: separate; border-spacing: 2px; font-size: 14px; }
.grid th, .grid td { padding: 4px 8px; vertical-align: middle; }
.grid .trial, .grid .selector { text-align: center; white-space: nowrap; font-variant-numeric: tabular-nums; }
.grid .trial { border-radius: 4px; background: color-mix(in srgb, var(--accent) var(--heat), var(--track)); }
.grid .trial small { margin-left: 4px; opacity: .7; font-size: 11px; }
.grid .chosen { outline: 2px solid var(--ink); outline-offset: -2px; }
.grid .best { font-weight: 700; }
.key { margin-right: 14px; } .key::before { content: "● "; color: var(--tone, var(--accent)); }
)css";

std::string tone_class(const AugmentReport& report) {
  const Effect found = effect(report);
  return found == Effect::gain ? "pass" : found == Effect::loss ? "fail" : "warn";
}

void add_caption(Markup& page, std::string_view text) { page.element("p", text, {{"class", "soft"}}); }

void add_number(Markup& page, std::string_view text) { page.element("td", text, {{"class", "number"}}); }

// A figure and its bar, in two cells.
void add_measure(Markup& page, const std::string& figure, double part, double whole, const std::string& tone = {}) {
  constexpr std::uint64_t grain = 1'000'000;
  const ChartMark mark{whole > 0 ? static_cast<std::uint64_t>(part / whole * grain) : 0, figure, tone};
  page.element("td", figure, {{"class", "number figure"}}).open("td", {{"class", "bar"}});
  add_bar(page, {&mark, 1}, grain, figure);
  page.close();
}

void add_overview(Markup& page, const AugmentReport& report) {
  add_caption(page, "Augmentation · " + task(report));
  page.element("h1", headline(report)).open("p", {{"class", "soft"}});
  page.element("code", fmt::format("{} --seed {}", method(report.recipe), report.seed)).close();
  if (!report.hint.empty()) page.open("div", {{"class", "card"}}).element("p", "Hint: " + report.hint).close();
  page.open("div", {{"class", "tiles"}});
  if (!report.scores.by_split.empty()) {
    add_tile(page, score(report.base_scores.mean()), fmt::format("{} with no join", metric(report)));
    if (has_joined(report)) {
      add_tile(page, score(report.scores.mean()), fmt::format("{} with joins", metric(report)));
      add_tile(page, score(gains(report).mean(), true), "gain", tone_class(report));
    }
  }
  add_tile(page, with_commas(report.joins.size()), report.joins.size() == 1 ? "join" : "joins");
  if (!report.leaks.empty()) {
    add_tile(page, with_commas(report.leaks.size()), report.leaks.size() == 1 ? "leak left out" : "leaks left out",
             "warn");
  }
  add_tile(page, seconds_text(report.seconds), "in all");
  page.close();
}

void add_scores(Markup& page, const AugmentReport& report) {
  if (report.scores.by_split.empty()) return;
  const auto strip = [](const char* name, const lake::Scores& scores, const char* tone) {
    return Strip{name, spread(scores), tone, scores.by_split, scores.mean(), scores.deviation()};
  };
  std::vector<Strip> strips = {strip("No join", report.base_scores, "not_run")};
  if (has_joined(report)) strips.push_back(strip("With joins", report.scores, ""));
  page.element("h2", fmt::format("{} on unseen keys", metric(report))).open("div", {{"class", "card"}});
  add_strips(page, strips, "Split", headline(report));
  add_caption(page, scoring(report) + (has_joined(report) ? " The joins are " + splits_won(report) + "." : ""));
  add_caption(page, fmt::format("Each dot is a split. A perfect model scores 1, and {} scores {}.",
                                report.classes.empty() ? "always predicting the mean" : "guessing",
                                report.classes.empty() ? 0.0 : 0.5));
  page.close();
}

void add_join(Markup& page, const AugmentReport& report, const AugmentReport::Join& join) {
  constexpr std::size_t most_columns = 6;
  const std::size_t splits = report.scores.by_split.size();
  page.trusted("\n").open("tbody").open("tr").open("td", {{"class", "name-cell"}}).element("b", join.candidate.path);
  page.element("span", " on " + joined_columns(join.candidate.columns), {{"class", "soft"}}).close();
  add_measure(page, share(join.importance), join.importance, 1);
  add_number(page, share(join.candidate.containment));
  add_number(page, percent_text(join.matched, report.rows));
  if (splits > 0) add_number(page, fmt::format("{} of {}", join.splits, splits));
  page.close().open("tr").open("td", {{"colspan", "6"}, {"style", "padding-top: 0"}}).open("div", {{"class", "chips"}});
  const std::size_t shown = std::min(join.columns.size(), most_columns);
  for (std::size_t i = 0; i < shown; ++i) page.element("code", join.columns[i]);
  if (shown < join.columns.size()) {
    page.element("span", fmt::format("and {} more", join.columns.size() - shown), {{"class", "soft"}});
  }
  page.close().close().close().close();
}

void add_joins(Markup& page, const AugmentReport& report) {
  if (report.joins.empty()) return;
  page.element("h2", "What each table contributes").open("div", {{"class", "card bars scroll"}}).open("table");
  page.open("thead").open("tr").element("th", "Table and its columns").element("th", "Importance", {{"colspan", "2"}});
  page.element("th", "Keys found", {{"class", "number"}}).element("th", "Rows matched", {{"class", "number"}});
  if (!report.scores.by_split.empty()) page.element("th", "Splits that chose it", {{"class", "number"}});
  page.close().close();
  for (const AugmentReport::Join& join : report.joins) add_join(page, report, join);
  page.open("tbody").open("tr").open("td", {{"class", "name-cell"}}).element("b", report.table);
  page.element("span", " itself", {{"class", "soft"}}).close();
  add_measure(page, share(report.base_importance), report.base_importance, 1, "not_run");
  page.element("td", "").close().close().close();
  add_caption(page, "Importance is the share of what the final model, fitted on all rows, leans on.");
  page.close();
}

void add_leaks(Markup& page, const AugmentReport& report) {
  if (report.leaks.empty()) return;
  page.element("h2", fmt::format("Columns that leak {}", report.target)).open("div", {{"class", "card leaks scroll"}});
  page.open("table").open("thead").open("tr").element("th", "Column").element("th", "Table").element("th", "Why");
  page.close().close();
  for (const AugmentReport::LeftOut& leak : report.leaks) {
    page.trusted("\n").open("tbody").open("tr").open("td").element("b", leak.column).close();
    page.element("td", leak.table.empty() ? report.table : leak.table).element("td", leak.why).close().close();
  }
  add_caption(page.close(), "They were left out. A model that had them would score well here, and fail on new rows.");
  page.close();
}

void add_set_aside(Markup& page, const AugmentReport& report) {
  if (report.set_aside.empty()) return;
  page.element("h2", "Tables set aside")
      .open("div", {{"class", "card aside scroll"}})
      .open("table")
      .open("thead")
      .open("tr");
  page.element("th", "Table").element("th", "Why", {{"colspan", "2"}}).close().close();
  for (const AugmentReport::LeftOut& join : report.set_aside) {
    std::string reason(reason_name(join.reason));
    std::ranges::replace(reason, '_', ' ');
    page.trusted("\n").open("tbody").open("tr").open("td", {{"class", "name-cell"}}).text(join.table);
    page.element("span", " on " + join.on, {{"class", "soft"}}).close();
    page.open("td", {{"class", "not_run"}}).element("span", reason, {{"class", "badge"}}).close();
    page.element("td", join.why).close().close();
  }
  page.close().close();
}

std::string trial_label(const lake::Trial& trial) {
  return fmt::format("{}: {} with {:.1f} joins, in {}", method(trial.recipe), spread(trial.scores), trial.joins,
                     seconds_text(trial.seconds));
}

// One wild score must not squash all the others together.
double lowest_drawn(const AugmentReport& report, const Grid& grid) {
  double worst = grid.best->scores.mean();
  for (const lake::Trial& trial : report.comparison) worst = std::min(worst, trial.scores.mean());
  return std::max(worst, std::min(report.base_scores.mean(), 0.0));
}

void add_trial(Markup& page, const AugmentReport& report, const Grid& grid, const lake::Trial& trial) {
  const double low = lowest_drawn(report, grid), range = grid.best->scores.mean() - low;
  const double rank = range > 0 ? std::clamp((trial.scores.mean() - low) / range, 0.0, 1.0) : 0;
  page.open("td", {{"class", fmt::format("trial{}{}", trial.recipe == report.recipe ? " chosen" : "",
                                         &trial == grid.best ? " best" : "")},
                   {"style", fmt::format("--heat: {:.0f}%", 50 * std::pow(rank, 3))},
                   {"title", trial_label(trial)}});
  page.text(score(trial.scores.mean()));
  if (trial.scores.by_split.size() > 1) page.element("small", "±" + score(trial.scores.deviation()));
  page.close();
}

void add_grid(Markup& page, const AugmentReport& report, const Grid& grid) {
  page.open("div", {{"class", "card grid scroll"}}).open("table").open("thead").open("tr");
  page.element("th", "Model").element("th", "Method").element("th", "Aggregate");
  for (const lake::Selection selection : grid.selections)
    page.element("th", lake::option_name(selection), {{"class", "selector"}});
  page.close().close().open("tbody");
  for (const auto& [recipe, trials] : grid.lines) {
    page.trusted("\n")
        .open("tr")
        .element("td", lake::option_name(recipe.model))
        .element("td", lake::option_name(recipe.method));
    page.element("td", lake::option_name(recipe.aggregation));
    for (const lake::Trial* trial : trials) {
      if (trial) {
        add_trial(page, report, grid, *trial);
      } else {
        page.element("td", "");
      }
    }
    page.close();
  }
  add_caption(
      page.close().close(),
      fmt::format("{} by selector, on the same splits. This run is outlined. The top score, in bold, is from {}.",
                  metric(report), method(grid.best->recipe)));
  page.close();
}

void add_comparison(Markup& page, const AugmentReport& report) {
  if (report.comparison.empty()) return;
  const Grid grid = grid_of(report.comparison);
  page.element("h2", "Methods compared");
  add_grid(page, report, grid);
  std::vector<CostPoint> points;
  for (const lake::Trial& trial : report.comparison) {
    const bool chosen = trial.recipe == report.recipe, best = &trial == grid.best;
    points.push_back({trial.seconds, trial.scores.mean(), trial_label(trial),
                      chosen && best ? "this run, the top score"
                      : chosen       ? "this run"
                      : best         ? "top score"
                                     : "",
                      trial.recipe.model == learn::ModelKind::linear ? "warn" : ""});
  }
  const std::string title = fmt::format("{} against the time to select, train and predict", metric(report));
  page.open("div", {{"class", "card"}}).element("h3", title);
  add_cost_plot(page, std::move(points), lowest_drawn(report, grid), title);
  page.open("p", {{"class", "soft"}}).element("span", "boosted", {{"class", "key"}});
  page.element("span", "linear", {{"class", "key warn"}})
      .text("The dashed line joins the methods that none beats on both.");
  page.close().close();
}

void add_steps(Markup& page, const AugmentReport& report) {
  std::size_t peak = 0;
  for (const lake::StepCost& step : report.steps) peak = std::max(peak, step.memory);
  page.element("h2", "Time and memory").open("div", {{"class", "card bars steps scroll"}}).open("table").open("thead");
  page.open("tr").element("th", "Step").element("th", "Time", {{"colspan", "2"}});
  page.element("th", "Most memory held", {{"colspan", "2"}}).close().close().open("tbody");
  for (const lake::StepCost& step : report.steps) {
    page.trusted("\n").open("tr").element("td", step.name);
    add_measure(page, seconds_text(step.seconds), step.seconds, report.seconds);
    add_measure(page, megabytes(step.memory), static_cast<double>(step.memory), static_cast<double>(peak), "not_run");
    page.close();
  }
  page.close().close().close();
}

void add_messages(Markup& page, const AugmentReport& report) {
  for (const Diagnostic& error : report.errors) page.element("pre", in_one_line(error));
  if (report.remarks.empty()) return;
  page.element("h2", "Notes").open("div", {{"class", "card"}});
  for (const std::string& remark : report.remarks) page.element("p", remark);
  page.close();
}

std::string page_of(const AugmentReport& report) {
  const std::string title = report.fitted ? headline(report) : "The augmentation did not finish";
  Markup page = start_page(title, std::string(plot_style).append(augment_style));
  if (report.fitted) {
    add_overview(page, report);
    add_scores(page, report);
    add_joins(page, report);
    add_leaks(page, report);
    add_set_aside(page, report);
    add_comparison(page, report);
    add_steps(page, report);
  } else {
    page.element("h1", title);
  }
  add_messages(page, report);
  return finish_page(std::move(page));
}

}  // namespace
}  // namespace limno::augmented

namespace limno {

std::string to_html(const AugmentReport& report) { return augmented::page_of(report); }

}  // namespace limno
