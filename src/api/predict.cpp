#include "limno/predict.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "api/broken_rows.h"
#include "api/data_names.h"
#include "api/file_guard.h"
#include "api/run_job.h"
#include "base/text.h"
#include "io/table_writer.h"
#include "lake/pipeline/pipeline.h"
#include "report/predict_report.h"
#include "rules/with_flags.h"

namespace limno {
namespace {

constexpr Type real{Kind::floating};

Schema added_fields(const lake::Pipeline& pipeline) {
  Schema fields = {{.name = "prediction", .type = pipeline.classes.empty() ? real : Type{}}};
  for (const std::string& name : pipeline.classes) fields.push_back({.name = "probability_" + name, .type = real});
  return fields;
}

void refuse_taken_names(const Table& table, const Schema& added) {
  for (const Field& field : added) {
    if (find_columns(table.schema, field.name).empty()) continue;
    throw Error({.code = "duplicate-column",
                 .message = fmt::format("{} already has a column '{}'", table.name, field.name),
                 .hint = "rename it or take it out, since every column is kept"});
  }
}

// As added_fields. Of classes that are equally likely, the first is predicted.
std::vector<ColumnPtr> added_columns(const std::vector<std::string>& classes, const Buffer<double>& values,
                                     std::size_t rows) {
  if (classes.empty()) return {share(Column{.type = real, .size = rows, .reals = Buffer<double>::copy_of(values)})};
  const auto chance = [&](std::size_t row, std::size_t number) {
    if (classes.size() > 2) return values[(row * classes.size()) + number];
    return number == 1 ? values[row] : 1 - values[row];
  };
  std::vector<ColumnPtr> columns(1);
  auto likeliest = Buffer<RowId>::zeroed(rows);
  ColumnBuilder names({});
  for (RowId number = 0; number < classes.size(); ++number) {
    names.append(Value::of_text(classes[number]));
    Buffer<double> chances(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      chances[row] = chance(row, number);
      if (chances[row] > chance(row, likeliest[row])) likeliest[row] = number;
    }
    columns.push_back(share(Column{.type = real, .size = rows, .reals = std::move(chances)}));
  }
  columns.front() = share(std::move(names).finish().take(likeliest));
  return columns;
}

void describe(const lake::Pipeline& pipeline, const lake::Predictions& predictions, PredictReport& report) {
  report.matched = predictions.matched;
  report.remarks.insert(report.remarks.end(), predictions.remarks.begin(), predictions.remarks.end());
  for (std::size_t step = 0; step < pipeline.steps.size(); ++step) {
    const lake::Join& join = pipeline.steps[step].join;
    const auto [matched, changed] = predictions.steps[step];
    std::erase(report.joins.emplace_back(PredictReport::Join{join.table, join.columns, matched, changed}).columns, "");
    const std::string remark = fmt::format(
        "{} has changed since the pipeline was fitted, and was used as it is now; `limno augment` fits it again",
        join.table);
    if (changed && std::ranges::count(report.remarks, remark) == 0) report.remarks.push_back(remark);
  }
}

void run_predict(const PredictOptions& options, const Context& context, PredictReport& report) {
  table_format(options.output);
  SourceSpec spec = spec_of(options.data);
  spec.options = parse_with_flags(options.with);
  lake::Pipeline pipeline = lake::read_pipeline(options.pipeline, context);
  if (!options.lake.empty()) pipeline.lake = options.lake;
  report.target = pipeline.target;
  FileGuard guard;
  guard.protect(spec);
  guard.protect(options.pipeline, "the pipeline");
  for (const lake::Pipeline::Step& step : pipeline.steps) {
    guard.protect(lake::file_of_table(pipeline.lake / step.join.table), "a table of the lake");
  }
  guard.claim(options.output);

  const Source source = read_source(spec, {.all = true}, context);
  refuse_broken_rows(source, spec.options, OptionsIn::flag, "nothing was predicted");
  for (const SourceNote& note : source.notes) {
    // What was guessed about a column does not hold, since it is read again as when the pipeline was fitted.
    if (!note.text.starts_with("column '")) report.remarks.push_back(note.text);
  }
  if (!source.broken.empty()) {
    report.remarks.push_back(counted(source.broken.size(), "row") + " could not be read, and got no prediction");
  }
  const Table& rows = *source.table;
  const Schema fields = added_fields(pipeline);
  refuse_taken_names(rows, fields);
  const lake::Predictions predictions = lake::apply_pipeline(pipeline, rows, spec, context);

  Table table{.name = rows.name, .rows = rows.rows, .schema = rows.schema, .columns = rows.columns};
  table.schema.insert(table.schema.end(), fields.begin(), fields.end());
  for (ColumnPtr& column : added_columns(pipeline.classes, predictions.values, rows.rows)) {
    table.columns.push_back(std::move(column));
  }
  write_table(options.output, table, CellStyle::faithful, context);
  describe(pipeline, predictions, report);
  report.rows = rows.rows;
  report.output = options.output.string();
}

}  // namespace

Result predict(const PredictOptions& options) {
  const auto report = std::make_shared<PredictReport>();
  return run_job(options.job, report, [&](const Job& job) { run_predict(options, job.context, *report); });
}

}  // namespace limno
