#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "io/arrow/module.h"
#include "io/columnar/arrow_owner.h"

namespace limno {
namespace {

// An Arrow IPC file (Feather) or stream.
class IpcFile final : public ColumnarFile {
 public:
  explicit IpcFile(ArrowInput input) : input_(std::move(input)) {
    std::string start(6, '\0');
    must(input_->ReadAt(0, std::ssize(start), start.data()));
    if (start.starts_with("FEA1")) throw std::runtime_error("it is in the retired Feather 1 format");
    has_footer_ = start == "ARROW1";
    options_.use_threads = false;
    options_.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
    must(arrow::ExportSchema(has_footer_ ? *open_file()->schema() : *open_stream()->schema(), schema_.get()));
  }

  const ArrowSchema& schema() const override { return *schema_; }

  std::vector<std::int64_t> prepare(const std::vector<int>& fields) override {
    // To Arrow, no field means all of them.
    options_.included_fields = fields.empty() && schema_->n_children > 0 ? std::vector{0} : fields;
    if (has_footer_) {
      const auto file = open_file();
      for (int i = 0; i < file->num_record_batches(); ++i) batches_.push_back(must(file->ReadRecordBatch(i)));
    } else {
      batches_ = must(open_stream()->ToRecordBatches());
      // Arrow stops at the first end marker. What is shorter than a marker holds no rows.
      constexpr std::int64_t marker_bytes = 8;
      if (must(input_->GetSize()) - must(input_->Tell()) >= marker_bytes) {
        throw std::runtime_error("more data follows the end of its stream; keep each stream in a file of its own");
      }
    }
    std::vector<std::int64_t> rows;
    rows.reserve(batches_.size());
    for (const auto& batch : batches_) rows.push_back(batch->num_rows());
    return rows;
  }

  void read(std::size_t part, std::span<const int> path, const TakeCells& take) const override {
    const std::vector<int>& fields = options_.included_fields;
    const auto column = std::ranges::lower_bound(fields, path.front()) - fields.begin();
    lend(*batches_[part]->column(static_cast<int>(column)), take);
  }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> open_file() const {
    return must(arrow::ipc::RecordBatchFileReader::Open(input_, options_));
  }
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> open_stream() const {
    must(input_->Seek(0));
    return must(arrow::ipc::RecordBatchStreamReader::Open(input_, options_));
  }

  ArrowInput input_;
  bool has_footer_ = false;
  arrow::ipc::IpcReadOptions options_;
  ArrowOwner<ArrowSchema> schema_;
  arrow::RecordBatchVector batches_;
};

}  // namespace

std::unique_ptr<ColumnarFile> open_ipc(ArrowInput input) { return std::make_unique<IpcFile>(std::move(input)); }

}  // namespace limno
