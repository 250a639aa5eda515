#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "io/arrow/module.h"

namespace limno {
namespace {

// Small enough that a reader can spread a file over its threads.
constexpr std::int64_t rows_per_group = std::int64_t{1} << 18U;

class SinkStream final : public arrow::io::OutputStream {
 public:
  explicit SinkStream(ParquetEncoder::Sink sink) : sink_(std::move(sink)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    sink_({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  ParquetEncoder::Sink sink_;
  std::int64_t position_ = 0;
};

class Encoder final : public ParquetEncoder {
 public:
  Encoder(ArrowSchema& schema, Sink sink) : schema_(must(arrow::ImportSchema(&schema))) {
    parquet::WriterProperties::Builder pages;
    pages.compression(parquet::Compression::SNAPPY)->max_row_group_length(rows_per_group);
    pages.enable_store_decimal_as_integer()->enable_page_checksum();
    parquet::ArrowWriterProperties::Builder types;
    // Parquet itself has no durations.
    if (std::ranges::any_of(schema_->fields(),
                            [](auto& field) { return field->type()->id() == arrow::Type::DURATION; })) {
      types.store_schema();
    }
    writer_ = must(parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(),
                                                    stream_into(std::move(sink)), pages.build(), types.build()));
  }

  void write(ArrowArray& batch) override {
    must(writer_->WriteRecordBatch(*must(arrow::ImportRecordBatch(&batch, schema_))));
  }
  void finish() override { must(writer_->Close()); }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

ArrowOutput stream_into(ParquetEncoder::Sink sink) { return std::make_shared<SinkStream>(std::move(sink)); }

std::unique_ptr<ParquetEncoder> start_parquet(ArrowSchema& schema, ParquetEncoder::Sink sink) {
  return std::make_unique<Encoder>(schema, std::move(sink));
}

}  // namespace limno
