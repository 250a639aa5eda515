#include "api/violations_file.h"

#include <algorithm>

#include "api/rows_builder.h"
#include "api/text_slices.h"
#include "io/output_file.h"

namespace limno {
namespace {

// A line for each violation.
class JsonLinesFile final : public ViolationsFile {
 public:
  JsonLinesFile(const std::filesystem::path& path, const Context& context) : file_(path), context_(&context) {}

  void write(const RuleRows& rows, const ViolationBatch& batch) override {
    const std::string start = line_start(rows.rule().name, rows.rule().breaches[batch.breach].label);
    const auto make = [&](std::string& text, std::size_t begin, std::size_t end) {
      std::vector<RowId> match;
      LineageTracer tracer = rows.tracer();
      for (std::size_t i = begin; i < end; ++i) {
        copy_violation(batch, i, match);
        rows.append_match(text += start, match, tracer);
        text += "}\n";
      }
    };
    for_each_slice<std::string>(*context_, batch.size, make, [&](const std::string& text) { file_.write(text); });
  }

  void write_rowless(const std::string& rule, const std::string& problem) override {
    file_.write(line_start(rule, problem) + "{}}\n");
  }

  void publish() override { file_.publish(); }
  void commit() override { file_.commit(); }

 private:
  std::string line_start(const std::string& rule, const std::string& problem) const {
    std::string start = "{\"rule\": ";
    append_quoted_json(start, rule);
    if (!change().empty()) append_quoted_json(start += ", \"change\": ", change());
    if (!problem.empty()) append_quoted_json(start += ", \"problem\": ", problem);
    return start + ", \"match\": ";
  }

  OutputFile file_;
  const Context* context_;
};

std::vector<OutputColumn> all_violation_columns(bool wide = false) {
  const Type text{Kind::text}, integer{Kind::integer};
  return {{"rule", text},
          {"violation", integer, wide},
          {"variable", text},
          {"source", text},
          {"row", integer},
          {"line", integer},
          {"values", text},
          {"triples", text},
          {"triples_cut", Type{Kind::boolean}},
          {"change", text}};
}

// Those of all the columns that the file has.
template <typename Item>
std::vector<Item> chosen_columns(std::vector<Item> all, ViolationsFile::Extras extras) {
  if (!extras.triples) all.erase(all.end() - 3, all.end() - 1);
  if (!extras.change) all.pop_back();
  return all;
}

// A row for each variable of each violation.
class TableFile final : public ViolationsFile {
 public:
  TableFile(std::unique_ptr<TableWriter> writer, Extras extras, const Context& context)
      : extras_(extras), writer_(std::move(writer)), context_(&context) {}

  void write(const RuleRows& rows, const ViolationBatch& batch) override {
    const Int128 first = take_numbers(batch.size);
    const auto make = [&](Columns& slice, std::size_t begin, std::size_t end) {
      RowsBuilder table(all_violation_columns());
      LineageTracer tracer = rows.tracer();
      std::string values, triples;
      for (std::size_t i = begin; i < end; ++i) {
        for (std::size_t v = 0; v < batch.rows.size(); ++v) {
          const VariableRows& variable = rows.variables()[v];
          const RowId row = batch.rows[v][i];
          const auto line = variable.table->origins.line(row);
          values.clear();
          rows.append_values(values, v, row);
          triples.clear();
          const bool cut = variable.from_graphs && rows.append_triples(triples, v, row, tracer);
          table.add({Value::of_text(rows.rule().name), Value::integer(first + i), Value::of_text(variable.name),
                     Value::of_text(variable.table->name),
                     Value::integer(Int128{variable.table->origins.number(row)} + 1),
                     line ? Value::integer(*line) : Value::null(), Value::of_text(values),
                     variable.from_graphs ? Value::of_text(triples) : Value::null(),
                     cut ? Value::boolean(true) : Value::null(), Value::of_text(std::string(change()))});
        }
      }
      slice = std::move(table).finish();
    };
    for_each_slice<Columns>(*context_, batch.size, make, [&](const Columns& slice) { write_columns(slice); });
  }

  void write_rowless(const std::string& rule, const std::string& problem) override {
    std::string values = "{";
    if (!problem.empty()) append_quoted_json(values += "\"problem\": ", problem);
    RowsBuilder table(all_violation_columns());
    table.add({Value::of_text(rule),
               Value::integer(take_numbers(1)),
               {},
               {},
               {},
               {},
               Value::of_text(values + "}"),
               {},
               {},
               Value::of_text(std::string(change()))});
    write_columns(std::move(table).finish());
  }

  void commit() override { writer_->commit(); }

 private:
  using Columns = std::vector<ColumnPtr>;

  void write_columns(const Columns& all) { writer_->write(chosen_columns(all, extras_)); }

  Extras extras_;
  std::unique_ptr<TableWriter> writer_;
  const Context* context_;
};

}  // namespace

std::unique_ptr<ViolationsFile> ViolationsFile::open(const std::filesystem::path& path, Extras extras,
                                                     const Context& context) {
  if (table_format(path) == TableFormat::jsonl) return std::make_unique<JsonLinesFile>(path, context);
  return open(open_table_writer(path, columns(extras), CellStyle::spreadsheet, context), extras, context);
}

std::unique_ptr<ViolationsFile> ViolationsFile::open(std::unique_ptr<TableWriter> writer, Extras extras,
                                                     const Context& context) {
  return std::make_unique<TableFile>(std::move(writer), extras, context);
}

std::vector<OutputColumn> ViolationsFile::columns(Extras extras) {
  return chosen_columns(all_violation_columns(extras.wide), extras);
}

std::vector<std::string> rowless_problems(const ir::Rule& rule, const Detection& detection) {
  std::vector<std::string> problems = rule.schema_findings;
  if (rule.premise.atoms.empty() && detection.violations > problems.size()) problems.emplace_back();
  return problems;
}

void copy_violation(const ViolationBatch& batch, std::size_t index, std::vector<RowId>& rows) {
  rows.clear();
  for (const std::span<const RowId> variable : batch.rows) rows.push_back(variable[index]);
}

}  // namespace limno
