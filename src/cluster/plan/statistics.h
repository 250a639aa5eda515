#pragma once

#include <map>
#include <span>
#include <vector>

#include "cluster/plan/exchange.h"
#include "cluster/plan/outline.h"
#include "cluster/task.h"

namespace limno::cluster::planning {

// What the executors found of one scan. Its size is bounded, whatever the scan's is. Only `rows` and `keys`, which are
// exact, may rule an answer out; the sample only steers.
struct Sketch {
  std::uint64_t rows = 0;
  std::vector<float> weights;  // how many rows each sampled one stands for
  std::vector<std::pair<FeatureId, std::vector<std::uint64_t>>> samples;
  // All the hashes of some features, rising and each once. Empty if there would be too many.
  std::vector<std::pair<FeatureId, std::vector<std::uint32_t>>> keys;

  std::span<const std::uint64_t> sample(FeatureId feature) const;
  // Null if they are not known.
  const std::vector<std::uint32_t>* keys_of(FeatureId feature) const;
};
void wire_fields(auto& wire, WireOf<Sketch> auto& sketch) {
  wire(sketch.rows, sketch.weights, sketch.samples, sketch.keys);
}

using Statistics = std::map<ScanId, Sketch>;

// One pass over the relations, for all the outlines.
Statistics gather_statistics(Cluster& cluster, std::span<const Outline> outlines, const Catalogue& catalogue,
                             const Supplies& supplies, std::size_t partitions);

// The pieces of those relations that these scans read.
std::vector<Dataset> pieces_of(const std::vector<ScanId>& scans, const Catalogue& catalogue, const Supplies& supplies);

void sketch_task(Task& task);

}  // namespace limno::cluster::planning
