#include "report/profile_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/json_objects.h"
#include "report/unicode.h"

namespace limno {
namespace {

void write_column(JsonWriter& out, const ColumnProfile& column) {
  const Field& field = column.field;
  out.field("name", field.name).field("type", kind_name(field.type.kind));
  out.field("mostly", field.mostly ? std::optional(kind_name(field.mostly->kind)) : std::nullopt);
  out.field("nulls", column.nulls).field("misfits", column.misfits).field("distinct", column.distinct);
  out.field("min", column.min).field("max", column.max).field("mean", column.mean).field("median", column.median);
  out.field("min_length", column.min_length).field("max_length", column.max_length);
  write_objects(out, "common", column.common,
                [&](const CommonValue& value) { out.field("value", value.text).field("count", value.count); });
  write_objects(out, "patterns", column.patterns, [&](const CommonPattern& pattern) {
    out.field("pattern", pattern.regex).field("count", pattern.count).field("example", pattern.example);
  });
  write_objects(out, "histogram", column.histogram, [&](const HistogramBin& bin) {
    out.field("from", bin.from).field("below", bin.below).field("count", bin.count);
  });
  write_objects(out, "common_misfits", column.common_misfits, [&](const CommonMisfit& misfit) {
    out.field("value", misfit.spelling).field("count", misfit.count);
    out.field("file", misfit.file.empty() ? std::nullopt : std::optional(misfit.file));
    out.field("row", misfit.row + 1).field("line", misfit.line);
  });
}

}  // namespace

void write_figures(JsonWriter& out, const SourceProfile& profile) {
  write_objects(out, "columns", profile.columns, [&](const ColumnProfile& column) { write_column(out, column); });
  if (profile.graph) write_graph(out.key("graph"), profile.graph->summary);
}

void ProfileReport::write_fields(JsonWriter& out) const {
  write_objects(out, "sources", sources, [&](const SourceProfile& profile) {
    const SourceReport& source = profile.source;
    out.field("name", source.name).field("location", profile.location).field("status", status_name(source.status));
    out.field("rows", source.rows).field("bad_rows", source.bad_rows).field("misfits", source.misfits);
    out.key("notes").begin_array();
    for (const SourceNote& note : source.notes) out.value(note.text);
    out.end();
    if (source.error) out.field("error", in_one_line(*source.error));
    write_figures(out, profile);
  });
  out.field("seconds", std::round(seconds * 1e6) / 1e6);
}

const std::string& label_of(const ProfileReport& report, const SourceProfile& profile) {
  const auto name_of = [](const SourceProfile& other) -> const std::string& { return other.source.name; };
  return std::ranges::count(report.sources, name_of(profile), name_of) > 1 ? profile.location : name_of(profile);
}

std::string size_text(const SourceProfile& profile) {
  const SourceReport& source = profile.source;
  if (source.error) return "could not be read";
  std::string text = profile.graph
                         ? size_text(profile.graph->summary)
                         : fmt::format("{} · {}", counted(source.rows, "row"), counted(source.columns, "column"));
  if (source.files > 1) text += " · " + counted(source.files, "file");
  return text;
}

std::string shown_value(Kind kind, std::string_view text) {
  constexpr std::size_t widest = 40;
  return kind == Kind::text ? '"' + shortened(printable(text), widest) + '"' : std::string(text);
}

std::string misfit_text(const CommonMisfit& misfit) {
  std::string place = fmt::format("row {}", with_commas(misfit.row + 1));
  if (misfit.line) place = fmt::format("{}:{}", misfit.file, *misfit.line);
  const std::string value = shown_value(Kind::text, misfit.spelling);
  if (misfit.count == 1) return fmt::format("{} at {}", value, place);
  return fmt::format("{} {} times, first at {}", value, with_commas(misfit.count), place);
}

}  // namespace limno
