#include "cluster/pieces/repeated_triples.h"

#include <algorithm>
#include <map>

#include "cluster/pieces/deal_rows.h"
#include "cluster/pieces/source_wire.h"
#include "engine/join/grouping.h"
#include "engine/join/runtime.h"

namespace limno::cluster {
namespace {

// The ids of a portion's repeats go to the partition of its number, in records of so many.
constexpr std::size_t repeats_in_record = std::size_t{1} << 22U;

struct RepeatCounts {
  CellPlace first;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> by_file, by_portion;
};

void wire_fields(auto& wire, WireOf<RepeatCounts> auto& r) { wire(r.first, r.by_file, r.by_portion); }

// The places rise.
void count_at(std::vector<std::pair<std::uint64_t, std::uint64_t>>& counts, std::uint64_t place) {
  if (counts.empty() || counts.back().first != place) counts.emplace_back(place, 0);
  ++counts.back().second;
}

// Moves each of `stretches` up by the rows that were dropped before it.
template <typename Stretch>
void close_gaps(std::vector<Stretch>& stretches, std::span<const std::uint64_t> dropped) {
  std::uint64_t before = 0;
  for (std::size_t i = 0; i < stretches.size(); before += dropped[i++]) stretches[i].first_id -= before;
}

}  // namespace

void deal_triples(Task& task) {
  const auto shape = task.arguments.get<Shape>();
  const auto partitions = task.arguments.get<std::uint32_t>();
  for (const RecordView& record : task.input.records) {
    deal_alike_rows(decode_piece(record.bytes, {&shape, 1}, 0), shape.schema.size(), partitions, task.output);
  }
}

void find_repeated_triples(Task& task) {
  const auto shape = task.arguments.get<Shape>();
  const Piece piece = stack_records(bytes_of(task.input.records), {&shape, 1}, 0, task.context);
  Runtime runtime{task.context};
  const Grouping alike = group_rows(piece.table->columns, piece.rows(), runtime);

  RepeatCounts counts;
  std::map<std::size_t, std::vector<GlobalId>> repeats;
  for (RowId row = 0; row < piece.rows(); ++row) {
    if (alike.first_items[alike.group_of_item[row]] == row) continue;
    const GlobalId id = piece.id(row);
    if (repeats.empty()) counts.first = {id, shape.files[shape.file_of(id)].name, piece.line(row)};
    const auto portion = std::ranges::upper_bound(shape.portions, id, {}, &Shape::Portion::first_id) - 1;
    const auto number = static_cast<std::size_t>(portion - shape.portions.begin());
    repeats[number].push_back(id - portion->first_id);
    count_at(counts.by_file, shape.file_of(id));
    count_at(counts.by_portion, number);
  }
  for (const auto& [portion, ids] : repeats) {
    for (std::size_t done = 0; done < ids.size(); done += repeats_in_record) {
      const auto some = std::span(ids).subspan(done, std::min(repeats_in_record, ids.size() - done));
      task.output.record(static_cast<std::int64_t>(shape.portions.size() + portion),
                         to_wire(std::vector(some.begin(), some.end())));
    }
  }
  if (!repeats.empty()) task.output.record(first_survey_key, to_wire(counts));
}

void key_by_portion(Task& task) {
  for (const RecordView& record : task.input.records) {
    task.output.record(portion_of(record.bytes), std::string(record.bytes));
  }
}

void drop_triples(Task& task) {
  const auto portions = task.arguments.get<std::int64_t>();
  const auto key = task.arguments.get<std::int64_t>();
  std::vector<GlobalId> repeats;
  for (const RecordView& record : task.input.records) {
    if (record.key < portions) continue;
    std::ranges::copy(from_wire<std::vector<GlobalId>>(record.bytes), std::back_inserter(repeats));
  }
  std::ranges::sort(repeats);

  for (const RecordView& record : task.input.records) {
    if (record.key >= portions) continue;
    const Piece piece = decode_portion(record.bytes);
    auto next = std::ranges::lower_bound(repeats, piece.id(0));
    const GlobalId first = piece.id(0) - static_cast<GlobalId>(next - repeats.begin());
    Buffer<RowId> kept;
    for (RowId row = 0; row < piece.rows(); ++row) {
      if (next != repeats.end() && *next == piece.id(row)) {
        ++next;
      } else {
        kept.push_back(row);
      }
    }
    encode_portion(
        renumbered(take(piece, kept), ids_from(first, kept.size())), static_cast<std::uint32_t>(record.key),
        [&](std::string bytes) { task.output.record(key, std::move(bytes)); }, digest_of(record.bytes));
  }
}

void drop_repeated_triples(Cluster& cluster, Relation& graph, std::int64_t key, SourceFindings& findings) {
  Shape& shape = graph.shape;
  const std::size_t portions = shape.portions.size();
  if (portions < 2 || shape.rows == 0) return;
  const Dataset dealt = cluster.shuffle(
      cluster.map(graph.pieces, make_task("deal-triples", shape, static_cast<std::uint32_t>(portions))), portions);
  const Dataset found = cluster.keep(cluster.map(dealt, make_task("find-repeated-triples", shape)));
  const std::vector<Record> surveys =
      cluster.collect(surveys_in(cluster, found), "finding the repeated triples of " + shape.name);
  if (surveys.empty()) return cluster.drop(found);

  std::vector<std::uint64_t> by_file(shape.files.size());
  std::vector<std::uint64_t> by_portion(portions);
  for (const Record& survey : surveys) {
    const auto counts = from_wire<RepeatCounts>(survey.bytes);
    // One that a portion dropped stood before the row whose id it has.
    if (findings.repeated_triples == 0 || counts.first.row < findings.first_repeated_triple.row) {
      findings.first_repeated_triple = counts.first;
    }
    for (const auto& [portion, count] : counts.by_portion) by_portion[portion] += count;
    for (const auto& [file, count] : counts.by_file) {
      by_file[file] += count;
      findings.repeated_triples += count;
      shape.rows -= count;
    }
  }
  close_gaps(shape.files, by_file);
  close_gaps(shape.portions, by_portion);
  const Dataset together = cluster.shuffle(
      cluster.unite({cluster.map(graph.pieces, make_task("key-by-portion")), pieces_in(cluster, found)}), portions);
  graph.pieces =
      cluster.keep(cluster.map(together, make_task("drop-triples", static_cast<std::int64_t>(portions), key)));
}

}  // namespace limno::cluster
