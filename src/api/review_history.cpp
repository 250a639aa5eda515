#include "api/review_history.h"

#include "api/decide_report.h"
#include "api/rows_builder.h"
#include "base/text.h"
#include "io/output_file.h"
#include "io/table_writer.h"
#include "report/json_objects.h"

namespace limno::review {
namespace {

constexpr std::size_t most_shown_decisions = 100;

Value number_or_null(std::uint64_t number) { return number == 0 ? Value::null() : Value::integer(number); }

// A cell as it is, and a row or triple as a JSON object.
Value cells_value(const Entry& entry, std::span<const WrittenCell> cells) {
  if (cells.empty()) return Value::null();
  if (!entry.column.empty()) return null_if_empty(cells.front().text);
  std::string text;
  for (const WrittenCell& cell : cells) {
    append_quoted_json(text += text.empty() ? "{" : ", ", cell.column);
    cell.is_null ? void(text += ": null") : append_quoted_json(text += ": ", cell.text);
  }
  return Value::of_text(text + '}');
}

}  // namespace

void StepReport::write_text(TextWriter& out) const {
  if (step) write_step_text(out, *step);
}

void StepReport::write_fields(JsonWriter& out) const {
  if (!step) return;
  write_step(out.field("commit", commit).key("step"), *step, most_shown_decisions);
  write_objects(out, "rules", rules, [&](const StepEffect::RuleTally& rule) {
    out.field("name", rule.name).field("added", rule.added).field("removed", rule.removed);
    out.field("violations", rule.violations);
  });
}

void HistoryReport::write_text(TextWriter& out) const {
  for (const Step& step : steps) write_step_text(out, step);
}

void HistoryReport::write_fields(JsonWriter& out) const {
  out.field("total", total).field("offset", offset).key("steps").begin_array();
  for (const Step& step : steps) write_step(out, step, most_shown_decisions);
  out.end();
}

void write_history_file(const std::filesystem::path& file, std::vector<Step> steps, const Context& context) {
  if (ascii_lower(file.extension().string()) == ".json") {
    DecideReport history;
    history.steps = std::move(steps);
    return write_file(file, to_json(history));
  }
  constexpr Type text{Kind::text}, integer{Kind::integer};
  const std::vector<OutputColumn> columns{
      {"step", integer},      {"time", text},         {"action", text}, {"source", text},      {"file", text},
      {"row", integer},       {"line", integer},      {"column", text}, {"old", text},         {"new", text},
      {"other_source", text}, {"other_row", integer}, {"note", text},   {"undone_by", integer}};
  const auto writer = open_table_writer(file, columns, CellStyle::spreadsheet, context);
  RowsBuilder rows(columns);
  for (const Step& step : steps) {
    context.check_cancelled();
    for (const Entry& entry : step.entries) {
      rows.add({Value::integer(step.number), Value::of_text(step.time),
                Value::of_text(std::string(action_names.at(static_cast<std::size_t>(entry.action)))),
                Value::of_text(entry.row.source), null_if_empty(entry.file), Value::integer(entry.row.number + 1),
                number_or_null(entry.line), null_if_empty(entry.column), cells_value(entry, entry.before),
                cells_value(entry, entry.after), null_if_empty(entry.other.source),
                number_or_null(entry.other.source.empty() ? 0 : entry.other.number + 1), null_if_empty(step.note),
                number_or_null(step.undone_by)});
    }
  }
  writer->write(std::move(rows).finish());
  writer->commit();
}

}  // namespace limno::review
