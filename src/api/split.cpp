#include "api/split.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/data_names.h"
#include "api/rows_builder.h"
#include "io/find_files.h"
#include "io/loans.h"
#include "io/rdf/write_graph.h"
#include "io/table_writer.h"
#include "report/describe_rule.h"

namespace limno {
namespace {

constexpr std::string_view good_folder = "good", bad_folder = "bad";
constexpr std::string_view reasons_file = "reasons.csv", broken_file = "broken.csv";

// The format nearest to the source's own.
std::string extension_for(const LoadedSource& source) {
  const Table& table = *source.source.table;
  if (table.graph) return table.graph->has_named_graphs ? ".nq" : ".nt";
  if (table.origins.files().empty()) return source.in_memory ? ".parquet" : ".csv";
  const std::string own = data_extension(table.origins.files().front().name);
  if (own == "parquet" || own == "arrow" || own == "feather") return ".parquet";
  return own == "json" || own == "jsonl" || own == "ndjson" ? ".jsonl" : ".csv";
}

Buffer<RowId> misfit_rows(const Column& column) {
  Buffer<RowId> rows;
  for (RowId row = 0; row < column.size; ++row) {
    if (column.state(row) == State::misfit) rows.push_back(row);
  }
  return rows;
}

void copy_rows(const std::filesystem::path& path, const Table& table, std::span<const RowId> rows,
               const Context& context) {
  if (!table.graph || is_lent(path)) return write_rows(path, table, rows, CellStyle::faithful, context);
  Table triples{.name = table.name, .rows = rows.size(), .schema = table.schema, .graph = table.graph};
  for (const ColumnPtr& column : table.columns) triples.columns.push_back(share(column->take(rows)));
  rdf::write_graph(path, triples, context);
}

}  // namespace

Split::Split(std::filesystem::path folder, const LoadedRules& rules, FileGuard& guard, const Context& context,
             std::span<const TablePtr> only)
    : folder_(std::move(folder)), context_(&context) {
  guard.claim(table_in_folder(folder_, reasons_file));
  guard.claim(table_in_folder(folder_, broken_file));
  for (const LoadedSource& source : rules.sources) {
    if (source.error || (!only.empty() && std::ranges::count(only, source.source.table) == 0)) continue;
    const Table& table = *source.source.table;
    std::string name = source.name;
    std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
    Part& part = parts_.emplace_back(Part{&source, name + extension_for(source)});
    guard.claim(table_in_folder(folder_ / good_folder, part.file_name));
    guard.claim(table_in_folder(folder_ / bad_folder, part.file_name));
    for (ColumnId column = 0; column < table.schema.size(); ++column) {
      const Field& field = table.schema[column];
      if (field.typing != Typing::declared || table.columns[column]->misfits == 0) continue;
      part.reasons.push_back({.text = fmt::format("{} lacks the type {}", field.name, kind_name(field.type.kind)),
                              .rows = misfit_rows(*table.columns[column])});
    }
  }
}

void Split::add(const RuleRows& rows, const Detection& detection, const std::string& title) {
  if (detection.rows == 0) return;
  Buffer<RowRef> bad;
  LineageTracer tracer = rows.tracer();
  for (const ir::RelationId relation : relations_of(rows.rule())) {
    bad.append(tracer.trace(relation, violating_rows(rows, detection, relation)));
  }
  std::ranges::sort(bad);
  for (Part& part : parts_) {
    Reason reason{rows.rule().name, title};
    for (const RowRef row : bad) {
      const bool repeated = !reason.rows.empty() && reason.rows.back() == row.row;
      if (&rows.table(row.relation) == part.source->source.table.get() && !repeated) reason.rows.push_back(row.row);
    }
    part.reasons.push_back(std::move(reason));
  }
}

void Split::add(const Table& table, Buffer<RowId> rows, std::string reason) {
  const auto part = std::ranges::find(parts_, &table, [](const Part& one) { return one.source->source.table.get(); });
  if (part != parts_.end()) part->reasons.push_back({.text = std::move(reason), .rows = std::move(rows)});
}

void Split::write_rows_of(const Part& part) const {
  const Table& table = *part.source->source.table;
  auto is_bad = Buffer<bool>::zeroed(table.rows);
  for (const Reason& reason : part.reasons) {
    for (const RowId row : reason.rows) is_bad[row] = true;
  }
  Buffer<RowId> good, bad;
  for (RowId row = 0; row < table.rows; ++row) (is_bad[row] ? bad : good).push_back(row);
  copy_rows(table_in_folder(folder_ / bad_folder, part.file_name), table, bad, *context_);
  copy_rows(table_in_folder(folder_ / good_folder, part.file_name), table, good, *context_);
}

void Split::write_reasons() const {
  const std::vector<OutputColumn> columns{{"source", {Kind::text}}, {"row", {Kind::integer}},
                                          {"file", {Kind::text}},   {"line", {Kind::integer}},
                                          {"rule", {Kind::text}},   {"reason", {Kind::text}}};
  const auto writer =
      open_table_writer(table_in_folder(folder_, reasons_file), columns, CellStyle::spreadsheet, *context_);
  for (const Part& part : parts_) {
    const Origins& origins = part.source->source.table->origins;
    for (const Reason& reason : part.reasons) {
      for (std::size_t begin = 0; begin < reason.rows.size(); begin += morsel_rows) {
        context_->check_cancelled();
        RowsBuilder batch(columns);
        for (const RowId row :
             std::span(reason.rows).subspan(begin, std::min(morsel_rows, reason.rows.size() - begin))) {
          const auto line = origins.line(row);
          batch.add({Value::of_text(part.source->name), Value::integer(Int128{row} + 1),
                     null_if_empty(origins.file(row)), line ? Value::integer(*line) : Value::null(),
                     null_if_empty(reason.rule), Value::of_text(reason.text)});
        }
        writer->write(std::move(batch).finish());
      }
    }
  }
  writer->commit();
}

void Split::write_broken_rows() const {
  const std::vector<OutputColumn> columns{{"source", {Kind::text}},
                                          {"file", {Kind::text}},
                                          {"line", {Kind::integer}},
                                          {"cause", {Kind::text}},
                                          {"text", {Kind::text}}};
  RowsBuilder batch(columns);
  for (const Part& part : parts_) {
    for (const BrokenRow& row : part.source->source.broken) {
      batch.add({Value::of_text(part.source->name), Value::of_text(row.file), Value::integer(row.line),
                 Value::of_text(row.cause), Value::of_text(row.text)});
    }
  }
  const auto writer = open_table_writer(table_in_folder(folder_, broken_file), columns, CellStyle::faithful, *context_);
  writer->write(std::move(batch).finish());
  writer->commit();
}

void Split::write() const {
  write_broken_rows();
  write_reasons();
  for (const Part& part : parts_) write_rows_of(part);
}

}  // namespace limno
