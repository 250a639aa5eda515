// Discovery on a cluster, and what the entry for spark-submit needs.

#include "limno/unstable/cluster_discover.h"

#include "arguments.h"
#include "cluster.h"

namespace limno::python {
namespace {

Result discover_on_cluster(Job& job, nb::handle transport, const nb::dict& values) {
  DiscoverOptions options{.job = job.options};
  std::optional<std::size_t> sample;
  std::string shown_output;
  Arguments take(values);
  fill_discover(take, options);
  take("sample", sample)("shown_output", shown_output);
  PythonCluster on(job, transport);
  return without_gil([&] { return cluster::discover(on, options, sample, shown_output); });
}

Result propose_on_cluster(Job& job, nb::handle transport, const nb::dict& values) {
  ProposeOptions options{.job = job.options};
  Arguments take(values);
  take("rules", options.setting.rules)("proposals", options.proposals)("sources", options.sources);
  take("kinds", options.kinds)("top", options.top)("min_confidence", options.min_confidence);
  take("seconds", options.seconds);
  PythonCluster on(job, transport);
  return without_gil([&] { return cluster::propose_rules(on, options); });
}

}  // namespace

void add_cluster_discover(nb::module_& module) {
  module.def("cluster_discover", &discover_on_cluster);
  module.def("cluster_propose", &propose_on_cluster);
  module.def("guard_results", [](Job& job, const nb::bytes& folder, const nb::bytes& rules, const nb::list& data) {
    const std::vector<Data> inputs = cluster_data(data);
    const std::string place(view_of(folder)), file(view_of(rules));
    return without_gil([&] { return cluster::guard_results(place, file, inputs, job.options); });
  });
  module.def("data_from_argument", [](const nb::bytes& argument) {
    const Data data = data_from_argument(view_of(argument));
    return nb::make_tuple(to_bytes(data.name), to_bytes(data.location));
  });
}

}  // namespace limno::python
