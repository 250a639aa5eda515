#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cluster/detect/summary.h"

// A row may be in violations on many partitions. What each finds meets at the row's *home*, which is its id modulo the
// number of homes; the quotient is its *slot* there. A key group that was split has a home too, by its key's hash.
namespace limno::cluster::detect {

// In how many violations of a rule one atom takes some rows of one home. A symmetric rule has only its first atom's.
struct CountList {
  RuleId rule = 0;
  std::uint32_t atom = 0, generation = 0;
  Side side = Side::added;
  std::vector<RowId> slots;  // rising
  std::vector<std::uint32_t> narrow;
  std::vector<Count> wide;  // in place of `narrow`, where that is too small

  void add(RowId slot, Count count);
  Count operator[](std::size_t item) const { return wide.empty() ? narrow[item] : wide[item]; }
  void add_to(RowCounts& counts) const;
};

// Violating rows of key groups that were split, with their counts.
struct SplitRows {
  RuleId rule = 0;
  ShownRows rows;
  std::vector<GlobalId> ids;
  std::vector<Count> counts;
};

// All that one task sends to one home.
struct Parcel {
  std::vector<CountList> counts;
  std::vector<SplitRows> groups;
  std::vector<std::pair<RuleId, Sample>> examples;  // whose leads are yet to be counted

  bool empty() const { return counts.empty() && groups.empty() && examples.empty(); }
};

void wire_fields(auto& wire, WireOf<CountList> auto& list) {
  wire(list.rule, list.atom, list.generation, list.side, list.slots, list.narrow, list.wide);
}
void wire_fields(auto& wire, WireOf<SplitRows> auto& rows) { wire(rows.rule, rows.rows, rows.ids, rows.counts); }
void wire_fields(auto& wire, WireOf<Parcel> auto& parcel) { wire(parcel.counts, parcel.groups, parcel.examples); }

// Parcels that a check has no need to send are only kept, for updates. Shuffling by `homes` takes either home.
enum class Delivery : std::uint8_t { sent = 2, kept = 3 };
constexpr std::int64_t parcel_key(Delivery delivery, std::size_t homes, std::size_t home) {
  return static_cast<std::int64_t>(static_cast<std::size_t>(delivery) * homes + home);
}

// Throws Error if the homes are too few for the id.
RowId slot_of(GlobalId id, std::size_t homes);

// As the homes: the counts of places in `piece`. Each list starts as a copy of `head`.
std::vector<CountList> deal_counts(const RowCounts& counts, const Piece& piece, const CountList& head,
                                   std::size_t homes);

// Takes the parcels of a home, the number of homes, the generation and how many examples are wanted. Gives a Digest
// with the rows that are in violations: as `added`, those of this generation, and as `removed`, of the one before.
void merge_parcels(Task& task, const Agenda& agenda);

// Takes parcels, the number of homes and a list of rules, each with Summary::moved. Gives the counts of those rows.
void sift_parcels(Task& task);

}  // namespace limno::cluster::detect
