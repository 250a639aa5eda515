#include <arrow/c/bridge.h>
#include <arrow/chunked_array.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "io/arrow/module.h"
#include "io/arrow/parquet_pages.h"
#include "io/columnar/arrow_owner.h"

namespace limno {
namespace {

using parquet::arrow::SchemaField;

void collect_columns(const SchemaField& field, std::vector<int>& columns) {
  if (field.is_leaf()) columns.push_back(field.column_index);
  for (const SchemaField& child : field.children) collect_columns(child, columns);
}

class ParquetFile final : public ColumnarFile {
 public:
  explicit ParquetFile(ArrowInput input) : input_(std::move(input)) {
    pages_.set_page_checksum_verification(true);
    reader_ = read_parquet_groups(input_, pages_);
    using Version = parquet::ApplicationVersion;
    const Version& writer = reader_->parquet_reader()->metadata()->writer_version();
    has_true_sizes_ = !writer.VersionLt(Version::PARQUET_816_FIXED_VERSION()) &&
                      !writer.VersionLt(Version::PARQUET_CPP_10353_FIXED_VERSION());
    std::shared_ptr<arrow::Schema> schema;
    must(reader_->GetSchema(&schema));
    must(arrow::ExportSchema(*schema, schema_.get()));
  }

  const ArrowSchema& schema() const override { return *schema_; }

  std::vector<std::int64_t> prepare(const std::vector<int>& /*fields*/) override {
    const auto metadata = reader_->parquet_reader()->metadata();
    std::vector<std::int64_t> rows;
    rows.reserve(metadata->num_row_groups());
    for (int i = 0; i < metadata->num_row_groups(); ++i) rows.push_back(metadata->RowGroup(i)->num_rows());
    return rows;
  }

  void read(std::size_t part, std::span<const int> path, const TakeCells& take) const override {
    const int group = static_cast<int>(part);
    const SchemaField* field = &reader_->manifest().schema_fields.at(path.front());
    for (const int child : path.subspan(1)) field = &field->children.at(child);
    const auto chunks = reader_->parquet_reader()->RowGroup(group);
    const ParquetChunk pages{*input_, pages_, *chunks, field->column_index, has_true_sizes_};
    if (field->is_leaf() && read_pages(pages, *field->field->type(), take)) return;
    std::vector<int> columns;
    collect_columns(*field, columns);
    const auto table = must(reader_->ReadRowGroup(group, columns));
    if (table->num_columns() != 1) throw std::runtime_error("a column of its schema has no data");
    for (const auto& chunk : table->column(0)->chunks()) lend(*chunk, take);
  }

 private:
  ArrowInput input_;
  parquet::ReaderProperties pages_;
  bool has_true_sizes_ = true;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  ArrowOwner<ArrowSchema> schema_;
};

}  // namespace

std::unique_ptr<parquet::arrow::FileReader> read_parquet_groups(const ArrowInput& input,
                                                                const parquet::ReaderProperties& pages) {
  parquet::ArrowReaderProperties types(/*use_threads=*/false);
  types.set_pre_buffer(false);
  types.set_arrow_extensions_enabled(true);
  // Nanoseconds would wrap the 9999-12-31 that marks an open end in so many Spark and Hive tables.
  types.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  return must(parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                               parquet::ParquetFileReader::Open(input, pages), types));
}

std::unique_ptr<ColumnarFile> open_parquet(ArrowInput input) { return std::make_unique<ParquetFile>(std::move(input)); }

}  // namespace limno
