#include "cluster/plan/statistics.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "cluster/pieces/encoding.h"
#include "cluster/pieces/shape_wire.h"
#include "cluster/plan/hashing.h"

namespace limno::cluster::planning {
namespace {

// A sample can then tell a quarter of a partition's share within about a fifth.
constexpr std::size_t sampled_for_partition = 128, least_sample = 4096;
// For all scans together.
constexpr std::size_t most_sampled_numbers = std::size_t{1} << 21U, most_listed_keys = std::size_t{1} << 22U;
// For one: past these, listing the keys that a scan has would save too little.
constexpr std::size_t most_join_keys = std::size_t{1} << 17U, most_changed_keys = std::size_t{1} << 20U;

// What is asked of one scan. Each piece has a part of the limits, by its part of the scan's ids.
struct Probe {
  ScanId scan = 0;
  std::vector<FeatureId> sampled, listed;
  std::uint64_t sample_rows = 0, listed_rows = 0;
};
void wire_fields(auto& wire, WireOf<Probe> auto& probe) {
  wire(probe.scan, probe.sampled, probe.listed, probe.sample_rows, probe.listed_rows);
}

template <typename T>
void make_set(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

std::vector<Probe> probes_of(std::span<const Outline> outlines, const Catalogue& catalogue, std::size_t partitions) {
  std::map<ScanId, Probe> by_scan;
  const auto list = [&](ScanId scan, FeatureId key, std::uint64_t limit) {
    by_scan[scan].listed.push_back(key);
    by_scan[scan].listed_rows = std::max(by_scan[scan].listed_rows, limit);
  };
  for (const Outline& outline : outlines) {
    for (std::size_t i = 0; i < outline.legs.size(); ++i) {
      const Leg& leg = outline.legs[i];
      Probe& probe = by_scan[leg.scan];
      for (std::size_t dimension = 0; dimension < outline.keyed; ++dimension) {
        if (!leg.has(dimension)) continue;
        probe.sampled.push_back(leg.keys[dimension]);
        const auto differs = [&](const Leg& other) {
          return other.has(dimension) && (other.scan != leg.scan || other.keys[dimension] != leg.keys[dimension]);
        };
        if (i < outline.atoms && std::ranges::any_of(outline.legs, differs))
          list(leg.scan, leg.keys[dimension],
               catalogue.scans[leg.scan].first_id > 0 ? most_changed_keys : most_join_keys);
      }
    }
    for (const Order& order : outline.orders) {
      by_scan[outline.legs[outline.anchor].scan].sampled.push_back(order.floor);
      by_scan[outline.legs[order.leg].scan].sampled.push_back(order.ceiling);
    }
    if (!outline.focus) continue;
    for (const auto& [scan, key] : outline.focus->sources) list(scan, key, most_changed_keys);
  }

  std::vector<Probe> probes;
  std::size_t sampled = 1, listed = 0;
  for (auto& [scan, probe] : by_scan) {
    probe.scan = scan;
    make_set(probe.sampled);
    make_set(probe.listed);
    sampled += probe.sampled.size();
    listed += probe.listed.size();
    probes.push_back(std::move(probe));
  }
  for (Probe& probe : probes) {
    probe.sample_rows =
        std::min(std::max(least_sample, sampled_for_partition * partitions), most_sampled_numbers / sampled);
    if (listed > 0) probe.listed_rows = std::min<std::uint64_t>(probe.listed_rows, most_listed_keys / listed);
  }
  return probes;
}

// One from each of `count` equal stretches, so that no period in the data can mislead it.
RowList draw_rows(const Buffer<RowId>& rows, std::size_t count, std::uint64_t seed) {
  Buffer<RowId> drawn(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t begin = rows.size() * i / count, end = rows.size() * (i + 1) / count;
    drawn[i] = rows[begin + scramble(seed + i) % (end - begin)];
  }
  return share(std::move(drawn));
}

Sketch sketch_of(const Probe& probe, const Catalogue& catalogue, const Piece& piece, const Context& context) {
  const Scan& scan = catalogue.scans[probe.scan];
  const RowList rows = PieceScanner(catalogue, piece, context).rows(probe.scan);
  if (rows->empty()) return {};
  const double part = static_cast<double>(place_of_id(piece, scan.end_id) - place_of_id(piece, scan.first_id)) /
                      static_cast<double>(scan.end_id - scan.first_id);
  const auto part_of = [part](std::uint64_t limit) {
    return static_cast<std::size_t>(std::ceil(part * static_cast<double>(limit)));
  };

  Sketch sketch{.rows = rows->size()};
  if (!probe.sampled.empty()) {
    const std::size_t count = std::clamp<std::size_t>(part_of(probe.sample_rows), 1, rows->size());
    const RowList drawn = draw_rows(*rows, count, scramble(piece.id(0)) + scramble(~std::uint64_t{probe.scan}));
    sketch.weights.assign(count, static_cast<float>(rows->size()) / static_cast<float>(count));
    for (const FeatureId feature : probe.sampled) {
      const Numbers numbers = numbers_of(catalogue.features[feature], piece, drawn, context);
      sketch.samples.emplace_back(feature, std::vector(numbers.begin(), numbers.end()));
    }
  }
  if (rows->size() > part_of(probe.listed_rows)) return sketch;
  for (const FeatureId feature : probe.listed) {
    const Numbers hashes = numbers_of(catalogue.features[feature], piece, rows, context);
    make_set(sketch.keys.emplace_back(feature, std::vector<std::uint32_t>(hashes.begin(), hashes.end())).second);
  }
  return sketch;
}

void merge_sketch(Sketch& into, Sketch more) {
  if (more.rows == 0) return;
  if (into.rows == 0) {
    into = std::move(more);
    return;
  }
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  into.rows += more.rows;
  append(into.weights, more.weights);
  for (std::size_t i = 0; i < into.samples.size(); ++i) append(into.samples[i].second, more.samples[i].second);
  if (more.keys.empty()) into.keys.clear();
  for (std::size_t i = 0; i < into.keys.size(); ++i) append(into.keys[i].second, more.keys[i].second);
}

}  // namespace

std::span<const std::uint64_t> Sketch::sample(FeatureId feature) const {
  const auto found = std::ranges::find_if(samples, [&](const auto& entry) { return entry.first == feature; });
  return found == samples.end() ? std::span<const std::uint64_t>() : found->second;
}

const std::vector<std::uint32_t>* Sketch::keys_of(FeatureId feature) const {
  static const std::vector<std::uint32_t> no_keys;
  if (rows == 0) return &no_keys;
  const auto found = std::ranges::find_if(keys, [&](const auto& entry) { return entry.first == feature; });
  return found == keys.end() ? nullptr : &found->second;
}

std::vector<Dataset> pieces_of(const std::vector<ScanId>& scans, const Catalogue& catalogue, const Supplies& supplies) {
  std::set<ir::RelationId> relations;
  for (const ScanId scan : scans) relations.insert(catalogue.scans[scan].relation);
  std::vector<Dataset> pieces;
  for (const ir::RelationId relation : relations) pieces.push_back(supplies.pieces[relation]);
  return pieces;
}

Statistics gather_statistics(Cluster& cluster, std::span<const Outline> outlines, const Catalogue& catalogue,
                             const Supplies& supplies, std::size_t partitions) {
  const std::vector<Probe> probes = probes_of(outlines, catalogue, partitions);
  Statistics statistics;
  if (probes.empty()) return statistics;
  std::vector<ScanId> scans;
  for (const Probe& probe : probes) {
    scans.push_back(probe.scan);
    statistics[probe.scan];
  }
  const Dataset sketches = cluster.map(cluster.unite(pieces_of(scans, catalogue, supplies)),
                                       make_task("sketch", supplies.shapes, catalogue, probes));
  for (const Record& record : cluster.collect(sketches, "gathering statistics")) {
    for (auto& [scan, sketch] : from_wire<std::vector<std::pair<ScanId, Sketch>>>(record.bytes))
      merge_sketch(statistics[scan], std::move(sketch));
  }
  for (auto& [scan, sketch] : statistics) {
    for (auto& [feature, keys] : sketch.keys) make_set(keys);
  }
  return statistics;
}

void sketch_task(Task& task) {
  const auto shapes = task.arguments.get<std::vector<Shape>>();
  const auto catalogue = task.arguments.get<Catalogue>();
  const auto probes = task.arguments.get<std::vector<Probe>>();
  Statistics statistics;
  for (const RecordView& record : task.input.records) {
    const auto relation = static_cast<ir::RelationId>(record.key);
    const Piece piece = decode_piece(record.bytes, shapes, relation);
    for (const Probe& probe : probes) {
      if (catalogue.scans[probe.scan].relation == relation)
        merge_sketch(statistics[probe.scan], sketch_of(probe, catalogue, piece, task.context));
    }
  }
  task.output.record(0, to_wire(std::vector<std::pair<ScanId, Sketch>>(statistics.begin(), statistics.end())));
}

}  // namespace limno::cluster::planning
