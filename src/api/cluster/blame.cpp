#include "api/cluster/blame.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cluster/pieces/encoding.h"
#include "cluster/views/trace_sources.h"
#include "engine/detect.h"
#include "repair/edges.h"
#include "rules/derivation.h"

namespace limno::cluster::detect {
namespace {

class BlameParcels {
 public:
  explicit BlameParcels(std::size_t homes) : parcels_(homes) {}

  // It is quickest where the counts of one rule and column come together.
  void add_count(RuleId rule, blame::Place place, GlobalId id, Count count) {
    std::vector<CellCounts>& counts = parcels_[id % parcels_.size()].counts;
    if (counts.empty() || counts.back().place != place || counts.back().list.rule != rule) {
      counts.push_back({place, {.rule = rule}});
    }
    counts.back().list.add(slot_of(id, parcels_.size()), count);
  }

  void add_rows(ir::RelationId relation, const Piece& piece, std::span<const RowId> rows,
                std::vector<ColumnId> columns) {
    std::vector<std::vector<RowId>> by_home(parcels_.size());
    for (const RowId row : rows) by_home[piece.id(row) % by_home.size()].push_back(row);
    PieceEncoder encoder(piece, {std::move(columns)});
    for (std::size_t home = 0; home < by_home.size(); ++home) {
      if (by_home[home].empty()) continue;
      encoder.encode(by_home[home],
                     [&](std::string bytes) { parcels_[home].rows.emplace_back(relation, std::move(bytes)); });
    }
  }

  void send(Task& task) {
    for (std::size_t home = 0; home < parcels_.size(); ++home) {
      const BlameParcel parcel = std::exchange(parcels_[home], {});
      if (!parcel.counts.empty() || !parcel.rows.empty())
        task.output.record(static_cast<std::int64_t>(home), to_wire(parcel));
    }
  }

 private:
  std::vector<BlameParcel> parcels_;
};

// A cell or a row by its id. Its fields leave no padding, so its bytes can be compared.
struct SpreadCell {
  ir::RelationId relation = 0;
  ColumnId column = blame::whole_row;
  GlobalId id = 0;

  auto operator<=>(const SpreadCell&) const = default;
};

std::string_view bytes_of_cells(std::span<const SpreadCell> cells) {
  return {reinterpret_cast<const char*>(cells.data()), cells.size_bytes()};
}

// A row of the view that has so many source rows may have lost others on its way.
std::size_t longest_sure_lineage(const Agenda& agenda, ir::RelationId id) {
  const ir::Relation& view = agenda.program.relations[id];
  std::size_t longest = most_source_rows;
  for (const ir::RelationId part : ir::ingredients_of(view))
    longest = std::min(longest, longest_sure_lineage(agenda, part));
  for (const ir::Select& select : view.selects) {
    for (const ir::Atom& atom : select.from.atoms) {
      const ir::Relation& joined = agenda.program.relations[atom.relation];
      if (select.from.atoms.size() == 1 || joined.is_source()) continue;
      longest = std::min(longest, std::min(most_joined_table_rows, most_joined_triples));
    }
  }
  return longest;
}

void require_whole_lineage(const Agenda& agenda, const ir::Rule& rule, const Detection& found,
                           std::span<const TablePtr> tables) {
  for (std::size_t atom = 0; atom < rule.premise.atoms.size(); ++atom) {
    const ir::RelationId relation = rule.premise.atoms[atom].relation;
    const Table& view = *tables[relation];
    if (!view.lineage) continue;
    const std::size_t longest = longest_sure_lineage(agenda, relation);
    found.row_counts[atom].for_each([&](RowId row, Count /*count*/) {
      if (view.lineage->of(row).size() < longest) return;
      throw Error(
          {.code = "cannot-distribute",
           .where = rule.where,
           .message = fmt::format(
               "the suspects of rule '{}' cannot be counted on a cluster: a row of {} is made from {} rows or more",
               rule.name, view.name, with_commas(longest)),
           .hint = "leave the rule out with `only`"});
    });
  }
}

// Counts or lists the edges of the rules on one partition.
class BlockBlamer {
 public:
  BlockBlamer(Task& task, const Agenda& agenda, const Assignment& work, std::size_t homes)
      : task_(task),
        agenda_(agenda),
        partition_(agenda, work, task),
        engine_(agenda.program, partition_.runtime().tables, task.context),
        placed_(place_all(partition_.pieces(), partition_.received().shapes(), task.context)),
        parcels_(homes),
        edges_(homes) {
    placed_.tables = without_gaps(std::move(placed_.tables), agenda);
  }

  void count(const Assignment::Item& item, blame::Counting counting) {
    std::map<blame::Place, Buffer<Count>> degrees;
    for_scenes(item, [&](blame::Scene& scene) {
      const blame::Hypergraph graph(scene, item.rule, counting);
      for (const blame::Place& place : graph.places()) {
        Buffer<Count>& of_column = degrees[place];
        if (of_column.empty()) of_column = Buffer<Count>::zeroed(scene.table(place.first).rows);
        graph.add_degrees(place, 0, of_column);
      }
    });
    std::map<ir::RelationId, std::vector<RowId>> blamed;
    for (const auto& [place, of_column] : degrees) {
      for (RowId row = 0; row < of_column.size(); ++row) {
        if (of_column[row] == 0) continue;
        parcels_.add_count(item.rule, place, id_of(place.first, row), of_column[row]);
        if (counting == blame::Counting::factorised) blamed[place.first].push_back(row);
      }
    }
    for (auto& [relation, rows] : blamed) {
      blame::make_set(rows);
      parcels_.add_rows(relation, partition_.pieces()[relation], rows, shown_columns(agenda_, item.rule, relation));
    }
    parcels_.send(task_);
  }

  // A violation's mirror image may lie in another block, so equal edges are brought together by their rows' hash.
  void list(const Assignment::Item& item) {
    constexpr std::size_t record_bytes = std::size_t{4} << 20U;
    std::vector<SpreadCell> name, members;
    const auto take_edge = [&](std::span<const RowRef> rows, std::span<const blame::Cell> cells) {
      name.clear();
      members.clear();
      for (const RowRef row : rows) name.push_back({row.relation, item.rule, id_of(row.relation, row.row)});
      for (const blame::Cell cell : cells)
        members.push_back({cell.relation, cell.column, id_of(cell.relation, cell.row)});
      blame::make_set(name);
      const std::size_t target = std::hash<std::string_view>()(bytes_of_cells(name)) % edges_.size();
      if (edges_[target].put(item.rule, bytes_of_cells(name), bytes_of_cells(members)).size() > record_bytes)
        send_edges(target);
    };
    for_scenes(item, [&](blame::Scene& scene) { blame::list_edges(scene, item.rule, take_edge); });
    for (std::size_t target = 0; target < edges_.size(); ++target) send_edges(target);
  }

 private:
  GlobalId id_of(ir::RelationId relation, RowId row) const { return (*placed_.ids[relation])[row]; }

  void send_edges(std::size_t target) {
    if (edges_[target].size() > 0) task_.output.record(static_cast<std::int64_t>(target), edges_[target].take());
  }

  void for_scenes(const Assignment::Item& item, const std::function<void(blame::Scene&)>& use) {
    partition_.for_parts(item, partition_.blocks(item), Side::added, [&](const Part& part) {
      // A scene passes over a rule with no rows.
      Detection found{.rows = 1, .symmetric = is_symmetric(agenda_.rule(item.rule))};
      count_violations(part.rule, part.inputs, found, partition_.runtime());
      if (found.violations == 0) return;
      require_whole_lineage(agenda_, part.rule, found, placed_.tables);
      std::vector<const Detection*> detections(agenda_.program.rules.size());
      detections[item.rule] = &found;
      blame::Scene scene(agenda_.program, engine_, detections, task_.context);
      scene.flattened = placed_.tables;
      scene.localise = [&](const ir::Exprs& conditions) {
        return partition_.received().settled(item.query, conditions);
      };
      use(scene);
    });
    partition_.runtime().matches.clear();
  }

  Task& task_;
  const Agenda& agenda_;
  Partition partition_;
  Engine engine_;
  PlacedRows placed_;
  BlameParcels parcels_;
  std::vector<WireWriter> edges_;
};

}  // namespace

void blame_blocks(Task& task, const Agenda& agenda) {
  Assignment work;
  RuleCountings countings;
  std::size_t homes = 0;
  task.arguments(work, countings, homes);
  BlockBlamer blamer(task, agenda, work, homes);
  for (const auto& [rule, counting] : countings) {
    const Assignment::Item& item = *std::ranges::find(work.items, rule, &Assignment::Item::rule);
    if (counting == blame::Counting::listed) {
      blamer.list(item);
    } else {
      blamer.count(item, counting);
    }
  }
}

void merge_edges(Task& task) {
  struct Member {
    RuleId rule = 0;
    SpreadCell cell;
    std::uint32_t edge = 0;
    auto operator<=>(const Member&) const = default;
  };
  Buffer<Member> members;
  DictionaryBuilder names;
  for (const RecordView& record : task.input.records) {
    task.context.check_cancelled();
    for (WireReader edges(record.bytes); !edges.done();) {
      Member member{.rule = edges.get<RuleId>()};
      member.edge = names.intern(edges.get<std::string_view>());
      for (WireReader cells(edges.get<std::string_view>()); !cells.done();) {
        cells(member.cell.relation, member.cell.column, member.cell.id);
        members.push_back(member);
      }
    }
  }
  std::ranges::sort(members);
  members.resize(static_cast<std::size_t>(std::ranges::unique(members).begin() - members.begin()));

  BlameParcels parcels(task.arguments.get<std::size_t>());
  for (std::size_t first = 0, end = 0; first < members.size(); first = end) {
    const Member& member = members[first];
    while (end < members.size() && members[end].rule == member.rule && members[end].cell == member.cell) ++end;
    parcels.add_count(member.rule, {member.cell.relation, member.cell.column}, member.cell.id, end - first);
  }
  parcels.send(task);
}

void deal_cells(Task& task, const Agenda& agenda) {
  BlameParcels parcels(task.arguments.get<std::size_t>());
  for (const RecordView& record : task.input.records) {
    const auto relation = static_cast<ir::RelationId>(record.key);
    const Piece piece = decode_piece(record.bytes, agenda.shapes, relation);
    parcels.add_rows(relation, piece, rows_below(piece.rows()), agenda.shapes[relation].columns);
    parcels.send(task);
  }
}

}  // namespace limno::cluster::detect
