#include "io/arrow_export.h"
#include "io/loans.h"
#include "io/write/writers.h"

namespace limno {
namespace {

// Columns are kept as they come, since they are smaller than Arrow's, and are converted as a stream is read.
class MemoryWriter final : public TableWriter {
 public:
  MemoryWriter(const std::filesystem::path& location, std::vector<OutputColumn> columns, const Context& context)
      : name_(lent_name(location)),
        loans_(loans_for_output(location, context)),
        context_(context),
        table_{.columns = std::move(columns)} {}

  void write(std::span<const ColumnPtr> batch) override {
    context_.check_cancelled();
    if (!batch.empty()) table_.batches.push_back({batch.front()->size, {batch.begin(), batch.end()}});
  }

  void commit() override {
    context_.check_cancelled();
    loans_.put_table(name_, [table = std::make_shared<const Batches>(std::move(table_))](ArrowArrayStream& out) {
      export_batches(table, out);
    });
  }

 private:
  std::string name_;
  const Loans& loans_;
  const Context& context_;
  Batches table_;
};

}  // namespace

std::unique_ptr<TableWriter> open_memory_writer(const std::filesystem::path& location,
                                                std::vector<OutputColumn> columns, const Context& context) {
  return std::make_unique<MemoryWriter>(location, std::move(columns), context);
}

}  // namespace limno
