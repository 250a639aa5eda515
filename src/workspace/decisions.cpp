#include "workspace/decisions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "io/field_lines.h"

namespace limno::review {
namespace {

constexpr std::uint64_t decisions_version = 1;
constexpr std::string_view record_prefix = "decision/";

// It holds the number of steps that there were when the source was last dropped.
std::string lapse_name(const std::string& source) { return "lapsed/" + fold_name(source); }

bool has_lapsed(const Store& store, const RowName& row, std::uint64_t step) {
  const std::optional<std::string> text = store.record(lapse_name(row.source));
  return text && step <= FieldLines(*text, "the decisions on " + row.source).number();
}

std::string outdated_name(const Step& step) { return fmt::format("outdated/{:012}", step.number); }

void mark_outdated(const Store& store, Step& step) {
  const std::optional<std::string> text = store.record(outdated_name(step));
  if (!text) return;
  FieldLines lines(*text, fmt::format("the lapsed decisions of step {}", step.number));
  lines.expect_heading("outdated", decisions_version);
  while (!lines.at_end()) {
    const std::uint64_t index = lines.number();
    if (index >= step.entries.size()) lines.refuse();
    step.entries[index].outdated = true;
    step.entries[index].lapsed = true;
  }
}

void append_cells(std::string& out, std::span<const WrittenCell> cells) {
  append_field_line(out, {std::to_string(cells.size())});
  for (const WrittenCell& cell : cells) append_field_line(out, {cell.column, cell.text, cell.is_null ? "1" : "0"});
}

std::vector<WrittenCell> parse_cells(FieldLines& lines) {
  std::vector<WrittenCell> cells;
  for (std::uint64_t left = lines.number(); left > 0; --left)
    cells.push_back({lines.text(), lines.text(), lines.flag()});
  return cells;
}

Entry parse_entry(FieldLines& lines) {
  const auto* const name = std::ranges::find(action_names, lines.text());
  if (name == action_names.end()) lines.refuse();
  const auto row = [&] { return RowName{lines.text(), static_cast<RowId>(lines.number(max_rows))}; };
  return {static_cast<Action>(name - action_names.begin()),
          row(),
          row(),
          lines.text(),
          lines.text(),
          lines.number(),
          static_cast<RowId>(lines.number(max_rows)),
          parse_cells(lines),
          parse_cells(lines)};
}

}  // namespace

std::vector<Step> load_steps(const Store& store) {
  std::vector<Step> steps;
  for (const auto& [name, text] : store.records(std::string(record_prefix))) {
    FieldLines lines(text, fmt::format("step {} of the review", steps.size() + 1));
    lines.expect_heading("decisions", decisions_version);
    Step step{lines.number(), lines.text(), lines.text(), lines.number(steps.size())};
    if (step.number != steps.size() + 1) lines.refuse();
    while (!lines.at_end()) step.entries.push_back(parse_entry(lines));
    for (Entry& entry : step.entries)
      entry.lapsed = has_lapsed(store, entry.row, step.number) || has_lapsed(store, entry.other, step.number);
    mark_outdated(store, step);
    if (step.undoes != 0) steps[step.undoes - 1].undone_by = step.number;
    steps.push_back(std::move(step));
  }
  return steps;
}

void save_step(Store& store, const Step& step) {
  std::string text;
  append_field_line(text, {"decisions", std::to_string(decisions_version)});
  append_field_line(text, {std::to_string(step.number), step.time, step.note, std::to_string(step.undoes)});
  for (const Entry& entry : step.entries) {
    append_field_line(text, {action_names.at(static_cast<std::size_t>(entry.action)), entry.row.source,
                             std::to_string(entry.row.number), entry.other.source, std::to_string(entry.other.number),
                             entry.column, entry.file, std::to_string(entry.line), std::to_string(entry.next_number)});
    append_cells(text, entry.before);
    append_cells(text, entry.after);
  }
  store.put_record(fmt::format("{}{:012}", record_prefix, step.number), text);
}

void let_decisions_lapse(Store& store, const std::string& source) {
  std::string text;
  append_field_line(text, {std::to_string(store.records(std::string(record_prefix)).size())});
  store.put_record(lapse_name(source), text);
}

void save_outdated(Store& store, const Step& step) {
  std::string text;
  append_field_line(text, {"outdated", std::to_string(decisions_version)});
  for (std::size_t index = 0; index < step.entries.size(); ++index) {
    if (step.entries[index].outdated) append_field_line(text, {std::to_string(index)});
  }
  store.put_record(outdated_name(step), text);
}

WrittenCell written_cell(const Table& table, RowId row, ColumnId column) {
  const Column& cells = *table.columns[column];
  return {table.schema[column].name, cells.spelling(row), cells.state(row) == State::null};
}

bool holds(const Table& table, RowId row, std::span<const WrittenCell> cells) {
  return std::ranges::all_of(cells, [&](const WrittenCell& cell) {
    const auto field = std::ranges::find(table.schema, cell.column, &Field::name);
    return field != table.schema.end() && table.columns[field - table.schema.begin()]->spelling(row) == cell.text;
  });
}

std::string place_name(const RowName& row, std::string_view column) {
  return printable(
      fmt::format("{}#{}{}{}", row.source, std::uint64_t{row.number} + 1, column.empty() ? "" : ":", column));
}

}  // namespace limno::review
