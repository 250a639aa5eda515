#include "io/rewrite/whole_table.h"

#include <algorithm>
#include <map>

#include "io/rdf/write_graph.h"
#include "io/table_writer.h"
#include "table/graph.h"

namespace limno::rewrite {
namespace {

// As text, which can hold any spelling.
ColumnPtr with_edits(const Column& column, std::span<const Edit* const> edits, const Context& context) {
  ColumnBuilder builder({Kind::text});
  for (RowId row = 0; row < column.size; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    const bool edited = !edits.empty() && edits.front()->row == row;
    const std::string text = edited ? edits.front()->text : column.spelling(row);
    if (edited) edits = edits.subspan(1);
    builder.append(text.empty() ? Value::null() : Value::of_text(text));
  }
  return share(std::move(builder).finish());
}

}  // namespace

std::string_view nearest_extension(const Table& table) {
  if (!table.graph) return ".csv";
  return table.graph->has_named_graphs ? ".nq" : ".nt";
}

void write_whole_table(const Table& table, std::span<Edit* const> edits, const std::filesystem::path& target,
                       const Context& context) {
  std::map<ColumnId, std::vector<const Edit*>> by_column;
  auto deleted = Buffer<bool>::zeroed(table.rows);
  for (const Edit* edit : edits) {
    if (edit->column) by_column[*edit->column].push_back(edit);
    if (!edit->column) deleted[edit->row] = true;
  }
  Buffer<RowId> kept;
  for (RowId row = 0; row < table.rows; ++row) {
    if (!deleted[row]) kept.push_back(row);
  }
  Table copy{
      .name = table.name, .rows = kept.size(), .schema = table.schema, .columns = table.columns, .graph = table.graph};
  for (const auto& [id, own] : by_column) copy.columns[id] = with_edits(*table.columns[id], own, context);
  for (ColumnPtr& column : copy.columns) {
    if (copy.rows < table.rows) column = share(column->take(kept));
  }
  table.graph ? rdf::write_graph(target, copy, context) : write_table(target, copy, CellStyle::faithful, context);
}

SourceSpec spec_for_whole_table(const SourceSpec& spec, const Table& table) {
  const ReadOptions& old = spec.options;
  SourceSpec copy{.name = spec.name};
  if (table.graph) {
    copy.options.separate_graphs = old.separate_graphs;
    return copy;
  }
  copy.options = old.of_cells();
  copy.options.delimiter = ",";
  copy.options.quote = "\"";
  copy.options.escape = "";
  copy.options.encoding = "utf-8";
  copy.options.skip = 0;
  copy.options.header = 1;
  // CSV does not say that a column of digits is text.
  for (const Field& field : table.schema) {
    if (field.typing == Typing::stored && field.type.kind == Kind::text) copy.options.types.push_back({field.name});
  }
  return copy;
}

}  // namespace limno::rewrite
