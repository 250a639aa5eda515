#include "report/sample_report.h"

#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "report/json_objects.h"

namespace limno {
namespace {

void write_dialect(JsonWriter& out, const std::optional<FileReading>& dialect) {
  const FileReading file = dialect.value_or(FileReading{});
  const bool delimited = !file.delimiter.empty();
  const auto if_delimited = [&](const auto& value) { return delimited ? std::optional(value) : std::nullopt; };
  out.key("dialect").begin_object();
  out.field("format", file.format.empty() ? if_delimited(std::string("csv")) : file.format);
  out.field("encoding", if_delimited(file.encoding)).field("delimiter", if_delimited(file.delimiter));
  out.field("quote", if_delimited(file.quote)).field("escape", if_delimited(file.escape));
  out.field("skip", if_delimited(file.title_lines)).end();
}

}  // namespace

void SampleReport::write_text(TextWriter& out) const {
  if (!source) return;
  std::vector<std::string> heads;
  for (const Field& field : schema) heads.push_back(field.name + ": " + std::string(kind_name(field.type.kind)));
  out.paragraph(fmt::format("{} has {} of {}", source->name, counted(source->rows, source->is_graph ? "triple" : "row"),
                            fmt::join(heads, ", ")));
  for (const SampleRow& row : rows) {
    std::vector<std::string> cells;
    for (const std::optional<std::string>& cell : row.cells) cells.push_back(cell.value_or("null"));
    out.paragraph(fmt::format("{}", fmt::join(cells, " | ")));
  }
  for (const SourceNote& note : source->notes) out.paragraph("note: " + note.text);
}

void SampleReport::write_fields(JsonWriter& out) const {
  if (!source) return;
  out.field("name", source->name).field("kind", source->is_graph ? "graph" : "table");
  out.field("status", status_name(source->status)).field("rows", source->rows).field("bad_rows", source->bad_rows);
  out.field("misfits", source->misfits).field("files", source->files);
  write_dialect(out, dialect);
  write_objects(out, "notes", source->notes, [&](const SourceNote& note) {
    constexpr std::array severities{"note", "warn", "fail"};
    out.field("severity", severities.at(static_cast<std::size_t>(note.severity))).field("text", note.text);
  });
  write_objects(out, "columns", schema,
                [&](const Field& field) { out.field("name", field.name).field("type", kind_name(field.type.kind)); });
  write_objects(out, "first_rows", rows, [&](const SampleRow& row) {
    out.field("line", row.line).field("cells", row.cells).field("misfits", row.misfits);
  });
  write_objects(out, "first_bad_rows", broken, [&](const BrokenRow& row) {
    out.field("file", row.file).field("line", row.line).field("cause", row.cause).field("text", row.text);
  });
  write_objects(out, "prefixes", prefixes,
                [&](const Prefix& prefix) { out.field("name", prefix.name).field("iri", prefix.iri); });
  if (!profile) return;
  write_figures(out.key("profile").begin_object(), *profile);
  out.end();
}

}  // namespace limno
