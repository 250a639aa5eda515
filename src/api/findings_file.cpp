#include "api/findings_file.h"

#include "api/rows_builder.h"
#include "api/text_slices.h"
#include "io/output_file.h"
#include "io/table_writer.h"
#include "report/wording.h"

namespace limno {
namespace {

using Columns = std::vector<ColumnPtr>;

std::vector<OutputColumn> table_columns() {
  const Type text{Kind::text}, integer{Kind::integer};
  return {{"id", integer},       {"cause", integer}, {"finding", text},   {"target", text},   {"map", text},
          {"message", text},     {"key", text},      {"expected", text},  {"actual", text},   {"differences", text},
          {"source_rows", text}, {"rows", text},     {"blocks", integer}, {"moved", integer}, {"hint", text}};
}

Value text_cell(std::string text) { return text.empty() ? Value::null() : Value::of_text(std::move(text)); }

Value id_cell(std::optional<std::uint64_t> id) { return id ? Value::integer(*id) : Value::null(); }

template <typename Items>
Value json_cell(const Items& items) {
  std::string json;
  if (!items.empty()) append_json(json, items);
  return text_cell(std::move(json));
}

Value places_cell(const std::vector<RowPlace>& places) {
  std::string text;
  for (const RowPlace& place : places) text.append(text.empty() ? "" : ", ").append(place_text(place));
  return text_cell(std::move(text));
}

void add_row(RowsBuilder& table, const ShownFinding& finding) {
  table.add({Value::integer(finding.id), id_cell(finding.cause), text_cell(std::string(finding.name())),
             text_cell(finding.target), text_cell(finding.map()), text_cell(finding_text(finding)),
             json_cell(finding.key), json_cell(finding.expected), json_cell(finding.actual),
             json_cell(finding.differences), places_cell(finding.from.rows), places_cell(finding.rows.first),
             Value::integer(total_of(finding.blocks)), id_cell(finding.moved), text_cell(finding.hint)});
}

template <typename Take>
void show_slice(const FindingDescriber& findings, std::size_t begin, std::size_t end, const Context& context,
                Take take) {
  for (std::size_t index = begin; index < end; ++index) take(findings.show(index));
  context.progress("writing the findings", end, findings.size());
}

void write_json_lines(const std::filesystem::path& path, const FindingDescriber& findings,
                      const std::vector<SourceReport>& sources, const Context& context) {
  OutputFile file(path);
  const auto make = [&](std::string& text, std::size_t begin, std::size_t end) {
    show_slice(findings, begin, end, context, [&](const ShownFinding& finding) {
      append_json(text, finding, sources);
      text += '\n';
    });
  };
  for_each_slice<std::string>(context, findings.size(), make, [&](const std::string& text) { file.write(text); });
  file.commit();
}

}  // namespace

void write_findings(const std::filesystem::path& path, const FindingDescriber& findings,
                    const std::vector<SourceReport>& sources, const Context& context) {
  if (table_format(path) == TableFormat::jsonl) return write_json_lines(path, findings, sources, context);
  const std::vector<OutputColumn> columns = table_columns();
  const auto writer = open_table_writer(path, columns, CellStyle::spreadsheet, context);
  const auto make = [&](Columns& slice, std::size_t begin, std::size_t end) {
    RowsBuilder table(columns);
    show_slice(findings, begin, end, context, [&](const ShownFinding& finding) { add_row(table, finding); });
    slice = std::move(table).finish();
  };
  for_each_slice<Columns>(context, findings.size(), make, [&](const Columns& slice) { writer->write(slice); });
  writer->commit();
}

}  // namespace limno
