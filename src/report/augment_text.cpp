#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "report/augment_wording.h"
#include "report/charts.h"
#include "report/search_report.h"
#include "report/text_table.h"

namespace limno::augmented {
namespace {

constexpr std::size_t most_listed_aside = 5;

Tone tone_of(const AugmentReport& report) {
  const Effect found = effect(report);
  if (found == Effect::unscored || report.recipe.selection == lake::Selection::none) return Tone::strong;
  if (found == Effect::unclear || report.joins.empty()) return Tone::doubtful;
  return found == Effect::gain ? Tone::good : Tone::bad;
}

void write_scores(TextWriter& out, const AugmentReport& report) {
  if (report.scores.by_split.empty()) return;
  std::vector<TextRow> rows = {{{"No join"}, {spread(report.base_scores)}},
                               {{"With joins"}, {spread(report.scores), Tone::strong}},
                               {{"Gain"}, {spread(gains(report), true)}, {splits_won(report), Tone::faint}}};
  if (!has_joined(report)) rows.resize(1);
  out.end_line();
  write_text_table(out, {}, std::move(rows), 1, 2);
}

void write_joins(TextWriter& out, const AugmentReport& report) {
  if (report.joins.empty()) return;
  const std::size_t splits = report.scores.by_split.size();
  std::vector<std::string> heads = {"Importance", "Matched", "Splits", "Table", "Column"};
  std::vector<TextRow> rows;
  for (const AugmentReport::Join& join : report.joins) {
    rows.push_back({{share(join.importance)},
                    {percent_text(join.matched, report.rows)},
                    {fmt::format("{} of {}", join.splits, splits)},
                    {join.candidate.path},
                    {joined_columns(join.candidate.columns)}});
  }
  if (report.base_importance > 0) {
    rows.push_back({{share(report.base_importance)}, {}, {}, {report.table + " itself", Tone::faint}});
  }
  if (splits == 0) {
    heads.erase(heads.begin() + 2);
    for (TextRow& row : rows) row.erase(row.begin() + 2);
  }
  out.end_line();
  write_text_table(out, heads, std::move(rows), 0, heads.size() - 2);
}

void write_left_out(TextWriter& out, const AugmentReport& report, const std::string& title, Tone tone,
                    const std::vector<AugmentReport::LeftOut>& list, std::size_t most) {
  if (list.empty()) return;
  out.end_line();
  out.paragraph(title, tone);
  const std::size_t shown = list.size() - 1 <= most ? list.size() : most;
  for (std::size_t i = 0; i < shown; ++i) {
    out.pad_to(2).paragraph(fmt::format("{}: {}", subject(report, list[i]), list[i].why), Tone::plain, 2);
  }
  if (shown == list.size()) return;
  out.pad_to(2).paragraph(fmt::format("and {} more, which --report lists", list.size() - shown), Tone::faint);
}

void write_comparison(TextWriter& out, const AugmentReport& report) {
  if (report.comparison.empty()) return;
  const Grid grid = grid_of(report.comparison);
  std::vector<std::string> heads = {"Model", "Method", "Aggregate"};
  const std::size_t labels = heads.size();
  for (const lake::Selection selection : grid.selections) heads.emplace_back(lake::option_name(selection));
  std::vector<TextRow> rows;
  for (const auto& [recipe, trials] : grid.lines) {
    TextRow& row = rows.emplace_back();
    for (const std::string_view name :
         {lake::option_name(recipe.model), lake::option_name(recipe.method), lake::option_name(recipe.aggregation)}) {
      row.push_back({std::string(name)});
    }
    for (const lake::Trial* trial : trials) {
      row.push_back({trial ? score(trial->scores.mean()) : "", trial == grid.best ? Tone::good : Tone::plain});
    }
  }
  out.end_line();
  out.paragraph(fmt::format("{} by selector, on the same splits:", metric(report)), Tone::strong);
  write_text_table(out, heads, std::move(rows), labels, heads.size());
  out.pad_to(2).paragraph(fmt::format("The best is {}, with {}", spread(grid.best->scores), method(grid.best->recipe)));
}

void write_steps(TextWriter& out, const AugmentReport& report) {
  // Of one width, so that runs can be set side by side.
  const auto cell = [](std::string_view text) { return fmt::format("{:>8}", text); };
  std::vector<std::string> heads = {""};
  TextRow times = {{"Time", Tone::faint}}, memory = {{"Memory", Tone::faint}};
  for (const lake::StepCost& step : report.steps) {
    heads.push_back(cell(step.name));
    times.push_back({seconds_text(step.seconds)});
    memory.push_back({megabytes(step.memory)});
  }
  out.end_line();
  write_text_table(out, heads, {times, memory}, 1, heads.size());
}

void write_outputs(TextWriter& out, const AugmentReport& report) {
  if (!report.output.empty()) {
    out.paragraph(fmt::format("Wrote {} with {} to {}", counted(report.rows + report.rows_without_target, "row"),
                              counted(report.output_columns, "joined column"), report.output));
  }
  if (!report.pipeline.empty()) out.paragraph(fmt::format("Saved the pipeline to {}", report.pipeline));
}

void write_report(TextWriter& out, const AugmentReport& report) {
  out.paragraph(headline(report), tone_of(report));
  if (!out.quiet()) out.paragraph(fmt::format("{} · {}", task(report), seconds_text(report.seconds)));
  if (!report.hint.empty()) out.put("hint: ", Tone::faint).paragraph(report.hint);
  if (!out.quiet()) {
    write_scores(out, report);
    write_joins(out, report);
  }
  write_left_out(out, report, fmt::format("Left out, for leaking {}:", report.target), Tone::doubtful, report.leaks,
                 report.leaks.size());
  if (out.quiet()) return;
  write_left_out(out, report, "Set aside:", Tone::strong, report.set_aside, most_listed_aside);
  write_comparison(out, report);
  write_steps(out, report);
  out.end_line();
  out.paragraph(scoring(report), Tone::faint);
  write_outputs(out, report);
}

}  // namespace
}  // namespace limno::augmented

namespace limno {

void AugmentReport::write_text(TextWriter& out) const {
  if (fitted) augmented::write_report(out, *this);
}

}  // namespace limno
