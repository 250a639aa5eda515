#include "api/decide_report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/unicode.h"
#include "report/wording.h"
#include "report/workspace_report.h"
#include "table/graph.h"

namespace limno {
namespace {

using review::Entry;
using review::Step;
using review::WrittenCell;

std::string_view action_name(const Entry& entry) {
  return review::action_names.at(static_cast<std::size_t>(entry.action));
}

std::string cells_line(std::span<const WrittenCell> cells) {
  std::string text;
  for (const WrittenCell& cell : cells) {
    if (&cell != cells.data()) text += ", ";
    text += cell.is_null ? "null" : shortened(cell.text, widest_value);
  }
  return text;
}

// As `suspects` prints it. Of a pair, only one line is stored.
std::string entry_place(const Entry& entry) {
  if (entry.line == 0 || entry.file.empty() || !entry.other.source.empty()) return place_name(entry.row, entry.column);
  return printable(fmt::format("{}:{}{}{}", entry.file, entry.line, entry.column.empty() ? "" : ":", entry.column));
}

void write_entry(TextWriter& out, const Entry& entry) {
  constexpr std::size_t indent = 2, place_start = 10;
  out.pad_to(indent).put(action_name(entry)).pad_to(place_start).put(entry_place(entry));
  const std::string mark = entry.lapsed ? " · lapsed" : "";
  if (!entry.other.source.empty()) return out.put("," + place_name(entry.other) + mark).end_line();
  std::span<const WrittenCell> before = entry.before, after = entry.after;
  if (before.size() > 1 && !after.empty()) {
    before = before.subspan(object_column, 1);
    after = after.subspan(object_column, 1);
  }
  out.put("  ").paragraph(cells_line(before) + (after.empty() ? "" : " → " + cells_line(after)) + mark);
}

void write_cells(JsonWriter& out, std::string_view key, std::span<const WrittenCell> cells) {
  if (cells.empty()) return;
  out.key(key).begin_object();
  for (const WrittenCell& cell : cells) out.field(cell.column, cell.is_null ? std::nullopt : std::optional(cell.text));
  out.end();
}

}  // namespace

void write_step_text(TextWriter& out, const Step& step) {
  constexpr std::size_t most_shown = 20;
  out.put(fmt::format("Step {}", step.number), Tone::strong).put(" · " + step.time);
  if (step.undoes != 0) out.put(fmt::format(" · undoes step {}", step.undoes));
  if (step.undone_by != 0) out.put(fmt::format(" · undone by step {}", step.undone_by), Tone::doubtful);
  if (!step.note.empty()) out.put(" · " + step.note);
  out.end_line();
  const std::size_t shown = std::min(step.entries.size(), most_shown);
  for (const Entry& entry : std::span(step.entries).first(shown)) write_entry(out, entry);
  if (shown < step.entries.size())
    out.paragraph(fmt::format("  and {} more, which --format json lists", with_commas(step.entries.size() - shown)));
}

void write_step(JsonWriter& out, const Step& step, std::size_t most) {
  out.begin_object().field("step", step.number).field("time", step.time).field("note", unless_empty(step.note));
  out.field("undoes", unless_empty(step.undoes)).field("undone_by", unless_empty(step.undone_by));
  out.field("count", step.entries.size()).key("decisions").begin_array();
  for (const Entry& entry : std::span(step.entries).first(std::min(most, step.entries.size()))) {
    out.begin_object().field("action", action_name(entry)).field("source", entry.row.source);
    out.field("row", std::uint64_t{entry.row.number} + 1).field("column", unless_empty(entry.column));
    out.field("file", unless_empty(entry.file)).field("line", unless_empty(entry.line));
    if (!entry.other.source.empty())
      out.field("other_source", entry.other.source).field("other_row", std::uint64_t{entry.other.number} + 1);
    write_cells(out, "before", entry.before);
    write_cells(out, "after", entry.after);
    out.end();
  }
  out.end().end();
}

void DecideReport::write_text(TextWriter& out) const {
  if (out.quiet() && !is_history) return;
  if (is_history && steps.empty()) out.paragraph("No decisions");
  for (const Step& step : steps) write_step_text(out, step);
  if (is_history || steps.empty()) return;
  write_changes(out, check);
  out.paragraph(status_counts(check), Tone::strong);
}

void DecideReport::write_fields(JsonWriter& out) const {
  out.key("steps").begin_array();
  for (const Step& step : steps) write_step(out, step);
  out.end();
  if (check.update) check.write_fields(out);
}

}  // namespace limno
