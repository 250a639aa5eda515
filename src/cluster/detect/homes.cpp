#include "cluster/detect/homes.h"

#include <algorithm>
#include <map>

#include "cluster/pieces/encoding.h"
#include "engine/view.h"

namespace limno::cluster::detect {
namespace {

// What the parcels of a home hold for one rule.
struct Mail {
  std::vector<CountList> counts;
  std::vector<SplitRows> groups;
  std::vector<Sample> examples;
};

// The rows of a relation that are in more added violations than removed ones, up to but without a generation.
std::uint64_t count_rows_at_home(const ir::Rule& rule, ir::RelationId relation, std::span<const CountList> lists,
                                 std::uint32_t end_generation) {
  std::size_t slots = 0;
  for (const CountList& list : lists) slots = std::max(slots, std::size_t{list.slots.back()} + 1);
  RowCounts added(slots), removed(slots);
  for (const CountList& list : lists) {
    if (rule.premise.atoms[list.atom].relation != relation || list.generation >= end_generation) continue;
    list.add_to(list.side == Side::added ? added : removed);
  }
  added.finish();
  removed.finish();
  std::uint64_t rows = 0;
  added.for_each([&](RowId /*slot*/, Count /*count*/) { ++rows; });
  removed.for_each([&](RowId slot, Count count) { rows -= added.at(slot) == count ? 1 : 0; });
  return rows;
}

void merge_counts(const ir::Rule& rule, Mail& mail, std::size_t homes, std::uint32_t generation, Summary& summary) {
  for (const ir::RelationId relation : relations_read({.atoms = rule.premise.atoms})) {
    summary.added.rows += count_rows_at_home(rule, relation, mail.counts, generation + 1);
    summary.removed.rows += count_rows_at_home(rule, relation, mail.counts, generation);
  }
  for (Sample& sample : mail.examples) {
    const RowId slot = slot_of(sample.ids[sample.lead], homes);
    sample.lead_violations = 0;
    for (const CountList& list : mail.counts) {
      const auto found = std::ranges::lower_bound(list.slots, slot);
      if (list.atom != sample.lead || found == list.slots.end() || *found != slot) continue;
      sample.lead_violations += list[found - list.slots.begin()];
    }
  }
}

void merge_groups(const Agenda& agenda, Mail& mail, std::size_t wanted, const Context& context, Summary& summary) {
  const ir::RelationId relation = agenda.rule(summary.rule).premise.atoms.front().relation;
  std::vector<std::string_view> records;
  for (const SplitRows& some : mail.groups) {
    for (const auto& record : some.rows) records.push_back(record.second);
  }
  const Piece piece = stack_records(records, agenda.shapes, relation, context);
  const auto place_from = [&](const GlobalId* first, GlobalId id) {
    return static_cast<RowId>(std::lower_bound(first, piece.ids->end(), id) - piece.ids->begin());
  };
  Detection found;
  RowCounts& counts = found.row_counts.emplace_back(piece.rows());
  for (const SplitRows& some : mail.groups) {
    RowId place = 0;
    for (std::size_t i = 0; i < some.ids.size(); ++i) {
      place = place_from(piece.ids->begin() + place, some.ids[i]);
      counts.add(&place, &some.counts[i], 1);
    }
  }
  counts.finish();
  for (Sample& sample : mail.examples) {
    sample.lead_violations = counts.at(place_from(piece.ids->begin(), sample.ids[sample.lead]));
  }
  Runtime runtime{context, {}, std::vector<TablePtr>(agenda.shapes.size())};
  runtime.tables[relation] = piece.table;
  add_key_groups(agenda, piece, found, wanted, runtime, summary.added, summary);
}

}  // namespace

void CountList::add(RowId slot, Count count) {
  slots.push_back(slot);
  if (wide.empty() && count <= UINT32_MAX) return narrow.push_back(static_cast<std::uint32_t>(count));
  wide.insert(wide.end(), narrow.begin(), narrow.end());
  narrow.clear();
  wide.push_back(count);
}

void CountList::add_to(RowCounts& counts) const {
  if (wide.empty()) return counts.add(slots.data(), narrow.data(), slots.size());
  counts.add(slots.data(), wide.data(), slots.size());
}

RowId slot_of(GlobalId id, std::size_t homes) {
  if (id / homes < max_rows) return static_cast<RowId>(id / homes);
  throw Error({.code = "row-limit",
               .message = "a worker would have the counts of more than " + with_commas(max_rows) + " rows",
               .hint = "give the cluster more workers"});
}

std::vector<CountList> deal_counts(const RowCounts& counts, const Piece& piece, const CountList& head,
                                   std::size_t homes) {
  std::vector<CountList> lists(homes, head);
  counts.for_each(
      [&](RowId row, Count count) { lists[piece.id(row) % homes].add(slot_of(piece.id(row), homes), count); });
  return lists;
}

void merge_parcels(Task& task, const Agenda& agenda) {
  std::size_t homes = 0, wanted = 0;
  std::uint32_t generation = 0;
  task.arguments(homes, generation, wanted);
  std::map<RuleId, Mail> by_rule;
  for (const RecordView& record : task.input.records) {
    auto parcel = from_wire<Parcel>(record.bytes);
    for (CountList& list : parcel.counts) by_rule[list.rule].counts.push_back(std::move(list));
    for (SplitRows& rows : parcel.groups) by_rule[rows.rule].groups.push_back(std::move(rows));
    for (auto& [rule, sample] : parcel.examples) by_rule[rule].examples.push_back(std::move(sample));
  }
  Digest digest;
  for (auto& [id, mail] : by_rule) {
    Summary& summary = digest.rules.emplace_back(Summary{.rule = id});
    attempt_rule(summary.error, [&] {
      if (agenda.rule(id).dependency) return merge_groups(agenda, mail, wanted, task.context, summary);
      merge_counts(agenda.rule(id), mail, homes, generation, summary);
    });
    summary.merge({.examples = std::move(mail.examples)}, wanted);
    mail = {};
  }
  task.output.record(digest_key, to_wire(digest));
}

void sift_parcels(Task& task) {
  const auto homes = task.arguments.get<std::size_t>();
  const auto moved = task.arguments.get<std::vector<std::pair<RuleId, std::optional<std::vector<GlobalId>>>>>();
  for (const RecordView& record : task.input.records) {
    const std::size_t home = static_cast<std::size_t>(record.key) % homes;
    Parcel wanted;
    for (CountList& list : from_wire<Parcel>(record.bytes).counts) {
      const auto rule = std::ranges::find_if(moved, [&](const auto& one) { return one.first == list.rule; });
      if (rule == moved.end()) continue;
      if (const auto& ids = rule->second) {
        CountList some{.rule = list.rule, .atom = list.atom, .generation = list.generation, .side = list.side};
        for (std::size_t i = 0; i < list.slots.size(); ++i) {
          if (std::ranges::binary_search(*ids, GlobalId{list.slots[i]} * homes + home))
            some.add(list.slots[i], list[i]);
        }
        list = std::move(some);
      }
      if (!list.slots.empty()) wanted.counts.push_back(std::move(list));
    }
    if (!wanted.empty()) task.output.record(record.key, to_wire(wanted));
  }
}

}  // namespace limno::cluster::detect
