// Detection on a cluster.

#include "limno/unstable/cluster_jobs.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "cluster.h"

namespace limno::python {
namespace {

using cluster::Run;

std::vector<std::filesystem::path> paths_in(const nb::list& paths) {
  std::vector<std::filesystem::path> found;
  for (const nb::handle path : paths) found.emplace_back(view_of(nb::cast<nb::bytes>(path)));
  return found;
}

Run check_on(Job& job, nb::handle transport, const nb::bytes& rules, const nb::list& data,
             std::vector<std::string> only, std::optional<std::size_t> examples, const nb::list& reports,
             const nb::dict& switches) {
  cluster::CheckJob options{.rules = view_of(rules),
                            .data = cluster_data(data),
                            .only = std::move(only),
                            .examples = examples,
                            .reports = paths_in(reports),
                            .job = job.options};
  const auto take = [&](const char* name, bool& field) {
    if (switches.contains(name)) field = static_cast<bool>(nb::bool_(switches[name]));
  };
  take("for_updates", options.for_updates);
  take("copy_small", options.tactics.copy_small);
  take("split", options.tactics.split);
  take("force_split", options.tactics.force_split);
  take("single_shuffle", options.tactics.single_shuffle);
  PythonCluster workers(job, transport);
  return without_gil([&] { return cluster::check(workers, options); });
}

Run update_on(Job& job, nb::handle transport, const Run& earlier, const nb::list& inserts, const nb::list& deletes,
              std::optional<std::size_t> examples, const nb::list& reports) {
  const cluster::UpdateJob options{.inserts = cluster_data(inserts),
                                   .deletes = cluster_data(deletes),
                                   .examples = examples,
                                   .reports = paths_in(reports),
                                   .job = job.options};
  PythonCluster workers(job, transport);
  return without_gil([&] { return cluster::update(workers, *earlier.findings, options); });
}

template <auto List>
nb::tuple list_on(Job& job, nb::handle transport, const Run& run) {
  PythonCluster workers(job, transport);
  const cluster::Listing listing = without_gil([&] { return List(workers, *run.findings, job.options); });
  return nb::make_tuple(listing.result, listing.frame.value_or(cluster::Dataset()).id);
}

}  // namespace

void add_cluster_jobs(nb::module_& module) {
  nb::class_<Run>(module, "ClusterRun")
      .def("result", [](const Run& run) { return run.result; })
      .def("has_findings", [](const Run& run) { return run.findings != nullptr; })
      .def("figures", [](const Run& run) {
        return nb::make_tuple(run.figures.blocks, run.figures.split, run.figures.rows_shipped);
      });
  module.def("cluster_check", &check_on, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg());
  module.def("cluster_update", &update_on, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
  module.def("cluster_violations", &list_on<cluster::violations>);
  module.def("cluster_suspects", &list_on<cluster::suspects>);
}

}  // namespace limno::python
