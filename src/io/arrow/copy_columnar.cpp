#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <map>

#include "io/arrow/module.h"

namespace limno {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using TablePtr = std::shared_ptr<arrow::Table>;
using Edits = std::vector<ColumnarEdit*>;

// One cell, or null if the type cannot hold the value.
ArrayPtr cell_of(const std::shared_ptr<arrow::DataType>& type, const ColumnarEdit& edit, bool nullable) {
  if (edit.text.empty()) return nullable ? must(arrow::MakeArrayOfNull(type, 1)) : nullptr;
  const bool coded = type->id() == arrow::Type::DICTIONARY;
  const auto& plain = coded ? static_cast<const arrow::DictionaryType&>(*type).value_type() : type;
  const bool is_text = arrow::is_base_binary_like(plain->id()) || arrow::is_binary_view_like(plain->id());
  const std::string& text = is_text ? edit.text : edit.canonical;
  ArrayPtr cell;
  if (!arrow::is_temporal(plain->id())) {
    const ArrayPtr spelling = must(arrow::MakeArrayFromScalar(arrow::StringScalar(text), 1));
    cell = arrow::compute::Cast(*spelling, plain).ValueOr(nullptr);
  } else if (const auto scalar = arrow::Scalar::Parse(plain, text); scalar.ok()) {
    cell = must(arrow::MakeArrayFromScalar(**scalar, 1));
  }
  if (!cell || !coded) return cell;
  const auto zero = must(arrow::MakeScalar(static_cast<const arrow::DictionaryType&>(*type).index_type(), 0));
  return std::make_shared<arrow::DictionaryArray>(type, must(arrow::MakeArrayFromScalar(*zero, 1)), cell);
}

// `edits` are for one column, which lies `depth` structs down. `cells` starts at the row `first`.
ArrayPtr set_cells(const ArrayPtr& cells, const arrow::Field& field, Edits edits, std::size_t depth,
                   std::int64_t first) {
  if (depth < edits.front()->path.size()) {
    const int child = edits.front()->path[depth];
    std::erase_if(edits, [&](ColumnarEdit* edit) { return edit->refused = cells->IsNull(edit->row - first); });
    if (edits.empty()) return cells;
    // A copy starts at offset 0, as its new child will.
    const auto data = must(arrow::Concatenate({cells}))->data()->Copy();
    data->child_data[child] =
        set_cells(arrow::MakeArray(data->child_data[child]), *field.type()->field(child), edits, depth + 1, first)
            ->data();
    return arrow::MakeArray(data);
  }
  // Slices of a dictionary array would each bring the whole dictionary along, so the new values join it first.
  arrow::ArrayVector pieces{cells};
  std::erase_if(edits, [&](ColumnarEdit* edit) {
    ArrayPtr cell = cell_of(cells->type(), *edit, field.nullable());
    edit->refused = !cell;
    if (cell) pieces.push_back(std::move(cell));
    return edit->refused;
  });
  const ArrayPtr joined = must(arrow::Concatenate(pieces));
  pieces.clear();
  std::int64_t next = 0, fresh = cells->length();
  for (const ColumnarEdit* edit : edits) {
    pieces.push_back(joined->Slice(next, edit->row - first - next));
    pieces.push_back(joined->Slice(fresh++, 1));
    next = edit->row - first + 1;
  }
  pieces.push_back(joined->Slice(next, cells->length() - next));
  return must(arrow::Concatenate(pieces));
}

// Makes those of `edits` that fall in `table`, which starts at the row `first`, and removes them.
TablePtr edited(const TablePtr& table, std::span<ColumnarEdit>& edits, std::int64_t first) {
  std::map<std::vector<int>, Edits> by_column;
  for (; !edits.empty() && edits.front().row < first + table->num_rows(); edits = edits.subspan(1)) {
    by_column[edits.front().path].push_back(&edits.front());
  }
  const auto deletions = by_column.extract(std::vector<int>());
  arrow::ChunkedArrayVector columns = table->columns();
  for (const auto& [path, own] : by_column) {
    const ArrayPtr cells = must(arrow::Concatenate(columns[path[0]]->chunks()));
    columns[path[0]] = std::make_shared<arrow::ChunkedArray>(set_cells(cells, *table->field(path[0]), own, 1, first));
  }
  TablePtr whole = arrow::Table::Make(table->schema(), columns, table->num_rows());
  if (!deletions) return whole;

  std::vector<TablePtr> kept;
  std::int64_t next = 0;
  for (const ColumnarEdit* edit : deletions.mapped()) {
    kept.push_back(whole->Slice(next, edit->row - first - next));
    next = edit->row - first + 1;
  }
  kept.push_back(whole->Slice(next));
  return must(must(arrow::ConcatenateTables(kept))->CombineChunks());
}

std::unique_ptr<parquet::arrow::FileWriter> writer_like(const parquet::FileMetaData& file, const arrow::Schema& schema,
                                                        const ArrowOutput& output) {
  parquet::WriterProperties::Builder pages;
  parquet::ArrowWriterProperties::Builder types;
  pages.max_row_group_length(INT64_MAX);
  for (int i = 0; i < file.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *file.schema()->Column(i);
    const parquet::Type::type stored = column.physical_type();
    if (i == 0 && file.num_row_groups() > 0) pages.compression(file.RowGroup(0)->ColumnChunk(0)->compression());
    if (stored == parquet::Type::INT96) types.enable_deprecated_int96_timestamps();
    if (column.logical_type()->is_decimal() && (stored == parquet::Type::INT32 || stored == parquet::Type::INT64)) {
      pages.enable_store_decimal_as_integer();
    }
  }
  const auto& metadata = file.key_value_metadata();
  const bool has_arrow_schema = metadata && metadata->Contains("ARROW:schema");
  if (has_arrow_schema) types.store_schema();
  auto writer = must(
      parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), output, pages.build(), types.build()));
  if (metadata && !has_arrow_schema) must(writer->AddKeyValueMetadata(metadata));
  return writer;
}

void copy_parquet(const ArrowInput& input, std::span<ColumnarEdit> edits, const ArrowOutput& output) {
  const auto reader = read_parquet_groups(input, parquet::default_reader_properties());
  std::shared_ptr<arrow::Schema> schema;
  must(reader->GetSchema(&schema));
  const auto writer = writer_like(*reader->parquet_reader()->metadata(), *schema, output);
  std::int64_t first = 0;
  for (int group = 0; group < reader->num_row_groups(); ++group) {
    const TablePtr rows = must(reader->ReadRowGroup(group));
    must(writer->WriteTable(*edited(rows, edits, first), std::max<std::int64_t>(rows->num_rows(), 1)));
    first += rows->num_rows();
  }
  must(writer->Close());
}

void copy_ipc(const ArrowInput& input, std::span<ColumnarEdit> edits, const ArrowOutput& output) {
  const bool has_footer = must(input->ReadAt(0, 6))->ToString() == "ARROW1";
  const TablePtr table = has_footer ? must(must(arrow::ipc::RecordBatchFileReader::Open(input))->ToTable())
                                    : must(must(arrow::ipc::RecordBatchStreamReader::Open(input))->ToTable());
  arrow::ipc::IpcWriteOptions options;
  options.unify_dictionaries = true;
  const auto writer = must(has_footer ? arrow::ipc::MakeFileWriter(output, table->schema(), options)
                                      : arrow::ipc::MakeStreamWriter(output, table->schema(), options));
  must(writer->WriteTable(*edited(table, edits, 0)));
  must(writer->Close());
}

}  // namespace

void copy_edited(const ArrowInput& input, ColumnarFormat format, std::span<ColumnarEdit> edits,
                 const ArrowOutput& output) {
  format == ColumnarFormat::parquet ? copy_parquet(input, edits, output) : copy_ipc(input, edits, output);
}

}  // namespace limno
