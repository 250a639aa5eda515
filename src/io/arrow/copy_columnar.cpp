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
#include <parquet/column_reader.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <map>

#include "io/arrow/module.h"

namespace limno {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using TablePtr = std::shared_ptr<arrow::Table>;
using Edits = std::vector<ColumnarEdit*>;

// Bytes that are no text are read as \x and their hexadecimal digits, and so come back in that form.
ArrayPtr binary_cell(const std::shared_ptr<arrow::DataType>& type, std::string bytes) {
  if (bytes.starts_with("\\x")) {
    const std::string digits = bytes.substr(2);
    bytes.resize(digits.size() / 2);
    if (digits.size() % 2 != 0) return nullptr;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const char* const pair = digits.data() + 2 * i;
      std::uint8_t byte = 0;
      if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return nullptr;
      bytes[i] = static_cast<char>(byte);
    }
  }
  const ArrayPtr cell = must(arrow::MakeArrayFromScalar(arrow::BinaryScalar(std::move(bytes)), 1));
  return arrow::compute::Cast(*cell, type).ValueOr(nullptr);
}

bool is_infinite(const arrow::Array& cell) {
  const ArrayPtr real = arrow::compute::Cast(cell, arrow::float64()).ValueOr(nullptr);
  return real && std::isinf(static_cast<const arrow::DoubleArray&>(*real).Value(0));
}

// Even Arrow's safe cast takes 0x10 for 16, and a number beyond a narrow float for infinity.
ArrayPtr cast_cell(const std::shared_ptr<arrow::DataType>& type, const std::string& text) {
  if (arrow::is_integer(type->id()) && text.find_first_of("xX") != std::string::npos) return nullptr;
  const ArrayPtr spelling = must(arrow::MakeArrayFromScalar(arrow::StringScalar(text), 1));
  ArrayPtr cell = arrow::compute::Cast(*spelling, type).ValueOr(nullptr);
  if (cell && arrow::is_floating(type->id()) && is_infinite(*cell) && !is_infinite(*spelling)) return nullptr;
  return cell;
}

// One cell, or null if the type cannot hold the value.
ArrayPtr cell_of(const std::shared_ptr<arrow::DataType>& type, const ColumnarEdit& edit, bool nullable) {
  if (edit.text.empty()) return nullable ? must(arrow::MakeArrayOfNull(type, 1)) : nullptr;
  const bool coded = type->id() == arrow::Type::DICTIONARY;
  const auto& plain = coded ? static_cast<const arrow::DictionaryType&>(*type).value_type() : type;
  const arrow::Type::type id = plain->id();
  ArrayPtr cell;
  if (arrow::is_string(id) || id == arrow::Type::STRING_VIEW) {
    cell = cast_cell(plain, edit.text);
  } else if (arrow::is_binary(id) || id == arrow::Type::BINARY_VIEW || id == arrow::Type::FIXED_SIZE_BINARY) {
    cell = binary_cell(plain, edit.text);
  } else if (!arrow::is_temporal(id)) {
    cell = cast_cell(plain, edit.canonical);
  } else if (const auto scalar = arrow::Scalar::Parse(plain, edit.canonical); scalar.ok()) {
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
    // Arrow would rename a list's `item`, as its own older versions wrote it, to `element`.
    if (column.path()->ToDotString().find(".list.item") != std::string::npos) types.disable_compliant_nested_types();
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

// Arrow reads all INT96 timestamps in one unit, and silently cuts or wraps those that the unit cannot hold.
bool int96_needs_nanoseconds(parquet::ParquetFileReader& file) {
  constexpr std::int64_t batch = 4096;
  constexpr std::int64_t most_days = INT64_MAX / parquet::kNanosecondsPerDay;
  std::vector<parquet::Int96> stamps(batch);
  std::vector<std::int16_t> definitions(batch), repetitions(batch);
  bool fine = false, far = false;
  const auto metadata = file.metadata();
  for (int column = 0; column < metadata->num_columns(); ++column) {
    if (metadata->schema()->Column(column)->physical_type() != parquet::Type::INT96) continue;
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      const auto cells = std::static_pointer_cast<parquet::Int96Reader>(file.RowGroup(group)->Column(column));
      std::int64_t count = 0;
      while (cells->ReadBatch(batch, definitions.data(), repetitions.data(), stamps.data(), &count) > 0) {
        for (const parquet::Int96& stamp : std::span(stamps).first(count)) {
          const auto [days, nanoseconds] = parquet::DecodeInt96Timestamp(stamp);
          fine = fine || nanoseconds % 1000 != 0;
          far = far || std::abs(static_cast<std::int64_t>(days)) >= most_days;
        }
      }
    }
  }
  if (fine && far) throw std::runtime_error("its INT96 timestamps have both nanoseconds and years beyond 1677 to 2262");
  return fine;
}

std::unique_ptr<parquet::arrow::FileReader> read_without_loss(const ArrowInput& input) {
  auto reader = read_parquet_groups(input, parquet::default_reader_properties());
  if (!int96_needs_nanoseconds(*reader->parquet_reader())) return reader;
  parquet::ArrowReaderProperties types = reader->properties();
  types.set_coerce_int96_timestamp_unit(arrow::TimeUnit::NANO);
  return must(
      parquet::arrow::FileReader::Make(arrow::default_memory_pool(), parquet::ParquetFileReader::Open(input), types));
}

void copy_parquet(const ArrowInput& input, std::span<ColumnarEdit> edits, const ArrowOutput& output) {
  const auto reader = read_without_loss(input);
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
