#include "io/table_writer.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/text.h"
#include "io/loans.h"
#include "io/write/writers.h"

namespace limno {

TableFormat table_format(const std::filesystem::path& path) {
  if (is_lent(path)) return TableFormat::parquet;  // whose types it has
  const std::string extension = ascii_lower(path.extension().native());
  if (extension == ".csv") return TableFormat::csv;
  if (extension == ".jsonl") return TableFormat::jsonl;
  if (extension == ".parquet") return TableFormat::parquet;
  throw Error({.code = "unknown-output-format",
               .message = "cannot tell in which format to write " + path.string(),
               .hint = "end its name in .csv, .jsonl or .parquet"});
}

std::unique_ptr<TableWriter> open_table_writer(const std::filesystem::path& path, std::vector<OutputColumn> columns,
                                               CellStyle style, const Context& context) {
  if (is_lent(path)) return open_memory_writer(path, std::move(columns), context);
  const TableFormat format = table_format(path);
  if (format == TableFormat::csv) return open_csv_writer(path, columns, style, context);
  if (format == TableFormat::jsonl) return open_jsonl_writer(path, columns, style, context);
  return open_parquet_writer(path, std::move(columns), context);
}

void write_table(const std::filesystem::path& path, const Table& table, CellStyle style, const Context& context) {
  const auto writer = open_table_writer(path, output_columns(table), style, context);
  writer->write(loaded_columns(table));
  writer->commit();
}

void write_rows(const std::filesystem::path& path, const Table& table, std::span<const RowId> rows, CellStyle style,
                const Context& context) {
  const auto writer = open_table_writer(path, output_columns(table), style, context);
  for (std::size_t begin = 0; begin < rows.size(); begin += morsel_rows) {
    const auto run = rows.subspan(begin, std::min(morsel_rows, rows.size() - begin));
    std::vector<ColumnPtr> batch = loaded_columns(table);
    parallel_for(context, batch.size(), [&](std::size_t i, unsigned) { batch[i] = share(batch[i]->take(run)); });
    writer->write(batch);
  }
  writer->commit();
}

}  // namespace limno
