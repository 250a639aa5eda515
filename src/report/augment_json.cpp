#include "report/augment_wording.h"
#include "report/json_objects.h"
#include "report/search_report.h"

namespace limno {
namespace {

void write_split_scores(JsonWriter& out, const std::string& name, const lake::Scores& scores) {
  const auto known = [&](double value) { return scores.by_split.empty() ? std::nullopt : std::optional(value); };
  out.field(name, known(scores.mean())).field(name + "_std", known(scores.deviation()));
  out.field(name + "s", scores.by_split);
}

void write_recipe(JsonWriter& out, const lake::Recipe& recipe, bool is_known = true) {
  const auto name = [&](auto option) { return is_known ? std::optional(lake::option_name(option)) : std::nullopt; };
  out.field("method", name(recipe.method)).field("select", name(recipe.selection));
  out.field("aggregate", name(recipe.aggregation)).field("model", name(recipe.model));
}

void write_step_costs(JsonWriter& out, const AugmentReport& report) {
  out.key("seconds").begin_object();
  for (const lake::StepCost& step : report.steps) out.field(step.name, step.seconds);
  out.field("total", report.seconds).end().key("memory").begin_object();
  for (const lake::StepCost& step : report.steps) out.field(step.name, step.memory);
  out.end();
}

}  // namespace

void AugmentReport::write_fields(JsonWriter& out) const {
  const auto known = [&]<typename T>(T value) { return fitted ? std::optional<T>(value) : std::nullopt; };
  out.field("on", key).field("target", known(target)).field("classes", classes);
  out.field("rows", known(rows)).field("rows_without_target", known(rows_without_target));
  out.field("candidates", known(candidates));
  write_recipe(out, recipe, fitted);
  out.field("seed", known(seed)).field("metric", known(classes.empty() ? "r2" : "auc"));
  write_split_scores(out, "base_score", base_scores);
  write_split_scores(out, "score", scores);
  out.field("base_importance", known(base_importance));
  write_objects(out, "joins", joins, [&](const Join& join) {
    out.field("table", join.candidate.path).field("column", joined_columns(join.candidate.columns));
    out.field("containment", join.candidate.containment).field("importance", join.importance);
    out.field("matched", join.matched).field("splits", join.splits).field("added", join.columns);
  });
  write_objects(out, "leaks", leaks, [&](const LeftOut& leak) {
    out.field("table", unless_empty(leak.table)).field("column", leak.column).field("why", leak.why);
  });
  write_objects(out, "set_aside", set_aside, [&](const LeftOut& join) {
    out.field("table", join.table).field("column", join.on);
    out.field("reason", augmented::reason_name(join.reason)).field("why", join.why);
  });
  write_objects(out, "comparison", comparison, [&](const lake::Trial& trial) {
    write_recipe(out, trial.recipe);
    write_split_scores(out, "score", trial.scores);
    out.field("joins", trial.joins).field("seconds", trial.seconds);
  });
  out.field("output", unless_empty(output)).field("pipeline", unless_empty(pipeline));
  write_step_costs(out, *this);
}

}  // namespace limno
