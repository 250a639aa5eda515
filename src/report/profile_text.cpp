#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "report/charts.h"
#include "report/profile_report.h"
#include "report/unicode.h"

namespace limno {
namespace {

constexpr std::size_t widest_column_name = 32;

std::string sparkline(const std::vector<HistogramBin>& bins) {
  constexpr std::array<std::string_view, 8> bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::uint64_t greatest = std::ranges::max(bins, {}, &HistogramBin::count).count;
  std::string line;
  for (const HistogramBin& bin : bins) line += bin.count == 0 ? "·" : bars.at((bin.count * bars.size() - 1) / greatest);
  return line;
}

// Adds an item to a list, if it is the first or there is room.
bool extend(std::string& list, std::string_view separator, const std::string& item, std::size_t room) {
  const std::string longer = list.empty() ? item : fmt::format("{}{}{}", list, separator, item);
  if (!list.empty() && display_width(longer) > room) return false;
  list = longer;
  return true;
}

std::string values_text(const ColumnProfile& column, std::uint64_t rows, std::size_t room) {
  if (!column.min) return "";
  const Kind kind = column.field.type.kind;
  if (column.min == column.max) return (column.values == rows ? "always " : "only ") + shown_value(kind, *column.min);
  std::string text;
  if (!column.histogram.empty() || column.common.empty()) {
    text = fmt::format("{} to {}", shown_value(kind, *column.min), shown_value(kind, *column.max));
    if (!column.histogram.empty()) extend(text, "  ", sparkline(column.histogram), room);
    return text;
  }
  for (const CommonValue& value : column.common) {
    const std::string share =
        column.common[0].count * 100 < rows ? "×" + with_commas(value.count) : percent_text(value.count, rows);
    if (!extend(text, ", ", shown_value(kind, value.text) + " " + share, room)) break;
  }
  return text;
}

// Only a pattern that nearly all values follow is worth a line.
std::string pattern_text(const ColumnProfile& column) {
  if (column.patterns.empty() || column.distinct < 2 || column.patterns[0].count * 10 < column.values * 9) return "";
  const std::uint64_t others = column.values - column.patterns[0].count;
  if (others == 0) return "all match " + column.patterns[0].regex;
  std::string text = fmt::format("all but {} match {}", with_commas(others), column.patterns[0].regex);
  if (column.patterns.size() > 1) text += "; not " + shown_value(Kind::text, column.patterns[1].example);
  return text;
}

std::string misfits_text(const ColumnProfile& column) {
  const CommonMisfit& commonest = column.common_misfits.at(0);
  return counted(column.misfits, "misfit") + (commonest.count < column.misfits ? ", such as " : ": ") +
         misfit_text(commonest);
}

// The cells of a column's line, up to its values.
using Cells = std::array<std::string, 4>;

Cells cells_of(const ColumnProfile& column) {
  return {shortened(printable(column.field.name), widest_column_name), std::string(kind_name(column.field.type.kind)),
          with_commas(column.nulls), with_commas(column.distinct)};
}

void write_columns(TextWriter& out, const SourceProfile& profile) {
  std::vector<Cells> lines = {{"column", "type", "nulls", "distinct"}};
  for (const ColumnProfile& column : profile.columns) lines.push_back(cells_of(column));
  std::array<std::size_t, 5> starts{text_indent};
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    for (const Cells& cells : lines)
      starts[i + 1] = std::max(starts[i + 1], starts[i] + display_width(cells[i]) + column_gap);
  }
  const auto put_cells = [&](const Cells& cells, Tone tone) {
    out.pad_to(starts[0]).put(cells[0], tone).pad_to(starts[1]).put(cells[1], tone);
    for (const std::size_t i : {2, 3}) out.pad_to(starts[i + 1] - column_gap - cells[i].size()).put(cells[i], tone);
    out.pad_to(starts.back());
  };
  const std::size_t room = std::max(out.width(), starts.back() + least_text_room) - starts.back();

  put_cells(lines[0], Tone::faint);
  out.put("values", Tone::faint).end_line();
  for (std::size_t i = 0; i < profile.columns.size(); ++i) {
    const ColumnProfile& column = profile.columns[i];
    put_cells(lines[i + 1], Tone::plain);
    out.paragraph(values_text(column, profile.source.rows, room));
    const auto remark = [&](const std::string& text, Tone tone) {
      if (!text.empty()) out.pad_to(starts.back()).paragraph(text, tone);
    };
    if (column.field.mostly) remark(fmt::format("most read as {}", kind_name(column.field.mostly->kind)), Tone::faint);
    remark(pattern_text(column), Tone::faint);
    if (column.misfits > 0) remark(misfits_text(column), Tone::doubtful);
  }
}

void write_source(TextWriter& out, const std::string& label, const SourceProfile& profile) {
  const SourceReport& source = profile.source;
  out.put(label, Tone::strong).put("  ").paragraph(size_text(profile), source.error ? Tone::bad : Tone::plain);
  if (!out.quiet() && !profile.columns.empty()) write_columns(out, profile);
  if (!out.quiet() && profile.graph) write_graph(out, *profile.graph);
  for (const ColumnProfile& column : profile.columns) {
    if (out.quiet() && column.misfits > 0)
      out.pad_to(text_indent).paragraph(column.field.name + ": " + misfits_text(column));
  }
  for (const SourceNote& note : source.notes) {
    const bool grave = note.severity != Severity::note;
    if (out.quiet() && !grave) continue;
    out.pad_to(text_indent)
        .put(grave ? "warning: " : "note: ", grave ? Tone::doubtful : Tone::faint)
        .paragraph(note.text);
  }
}

}  // namespace

void ProfileReport::write_text(TextWriter& out) const {
  bool first = true;
  for (const SourceProfile& profile : sources) {
    if (out.quiet() && profile.source.status == Status::pass && profile.source.misfits == 0) continue;
    if (!std::exchange(first, false)) out.end_line();
    write_source(out, label_of(*this, profile), profile);
  }
}

}  // namespace limno
