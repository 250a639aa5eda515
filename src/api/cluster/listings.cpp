#include "api/cluster/listings.h"

#include <algorithm>

#include "api/bare_report.h"
#include "io/arrow_export.h"
#include "io/columnar/arrow_owner.h"

namespace limno::cluster::detect {
namespace {

class FrameWriter final : public TableWriter {
 public:
  FrameWriter(Task& task, std::vector<OutputColumn> columns) : task_(task), columns_(std::move(columns)) {}

  void write(std::span<const ColumnPtr> batch) override {
    if (batch.front()->size == 0) return;
    ArrowArray rows{};
    export_rows(columns_, batch, 0, batch.front()->size, rows, task_.context);
    task_.output.batch(rows);
  }
  void commit() override {}

 private:
  Task& task_;
  std::vector<OutputColumn> columns_;
};

}  // namespace

Listing run_listing(const JobOptions& options, const std::function<Dataset(const Job&)>& list) {
  std::optional<Dataset> frame;
  const Result result = run_job(options, std::make_shared<BareReport>(), [&](const Job& job) { frame = list(job); });
  return {result, frame};
}

Dataset tabulate_as(Cluster& cluster, Dataset input, std::string_view task, std::span<const OutputColumn> columns) {
  ArrowSchema schema{};
  export_schema(columns, schema);
  return cluster.tabulate(input, task, schema);
}

std::unique_ptr<TableWriter> open_frame_writer(Task& task, std::vector<OutputColumn> columns) {
  return std::make_unique<FrameWriter>(task, std::move(columns));
}

bool reads_graphs(const Agenda& agenda) {
  return std::ranges::any_of(agenda.shapes, [](const Shape& shape) { return shape.graph != nullptr; });
}

}  // namespace limno::cluster::detect
