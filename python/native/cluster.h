#pragma once

#include <string>
#include <utility>
#include <vector>

#include "job.h"
#include "limno/unstable/cluster.h"

namespace limno::python {

// A Cluster of limno/spark/_cluster.py, for one job. Its members take the GIL, so call the job without it.
class PythonCluster final : public cluster::Cluster {
 public:
  using Dataset = cluster::Dataset;

  // Both must outlive it.
  PythonCluster(const Job& job, nb::handle transport) : job_(&job), transport_(transport) {}

  std::size_t workers() override;
  Dataset spread(const std::vector<cluster::Record>& records, std::size_t partitions) override;
  Dataset map(Dataset input, std::string_view task) override;
  Dataset shuffle(Dataset input, std::size_t partitions) override;
  Dataset unite(const std::vector<Dataset>& inputs) override;
  Dataset between(Dataset input, std::int64_t first, std::int64_t last) override;
  Dataset keep(Dataset input) override;
  void drop(Dataset kept) override;
  bool has_frame(const std::string& location) override;
  void frame_schema(const std::string& location, ArrowSchema& out) override;
  Dataset frame(const std::string& location, const std::vector<std::string>& columns) override;
  Dataset tabulate(Dataset input, std::string_view task, ArrowSchema& schema) override;

 private:
  std::vector<cluster::Record> fetch(Dataset input, std::string_view step) override;

  template <typename Work>
  auto ask(Work&& work);
  template <typename... Arguments>
  Dataset make(const char* method, Arguments&&... arguments);
  nb::object held(Dataset dataset) const;

  const Job* job_;
  nb::handle transport_;
};

// From a list of names and locations, all bytes.
std::vector<Data> cluster_data(const nb::list& pairs);

}  // namespace limno::python
