#include "engine/delta/rule_counts.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace limno::upkeep {
namespace {

bool fits_64_bits(Count violations, std::size_t atoms) { return violations <= INT64_MAX / std::max<Count>(atoms, 1); }

void set_amounts(CountChanges& changes, Buffer<std::int64_t> amounts) { changes.amounts = std::move(amounts); }
void set_amounts(CountChanges& changes, Buffer<Int128> amounts) {
  changes.amounts = Buffer<std::int64_t>::zeroed(amounts.size());
  changes.wide_amounts = std::move(amounts);
}

template <typename Amount>
MovedCounts move_counts(const Versions& versions, ir::RelationId relation) {
  const Vicinity& vicinity = versions.vicinity(relation);
  const auto old_rows = static_cast<RowId>(vicinity.before->rows), unchanged = static_cast<RowId>(vicinity.unchanged);
  // One for each old row, and then one for each added row.
  const std::size_t slots = old_rows + vicinity.after->rows - unchanged;
  auto sums = Buffer<Amount>::zeroed(slots);
  auto is_listed = Buffer<std::uint8_t>::zeroed(slots);
  Buffer<std::uint64_t> listed;  // numbers above slots
  listed.reserve(slots);
  const auto add = [&](RowId slot, const Table& table, RowId place, Amount amount) {
    sums[slot] += amount;
    if (std::exchange(is_listed[slot], 1) == 0)
      listed.push_back(std::uint64_t{table.origins.number(place)} << 32U | slot);
  };
  const std::vector<ir::Atom>& atoms = versions.after().rule.premise.atoms;
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    if (atoms[atom].relation != relation) continue;
    versions.before().found.by_row[atom]->for_each(
        [&](RowId row, Count count) { add(row, *vicinity.before, row, -static_cast<Amount>(count)); });
    versions.after().found.by_row[atom]->for_each([&](RowId row, Count count) {
      const RowId old_row = row < unchanged ? row : versions.counterpart(versions.after(), relation, row);
      add(old_row != no_row ? old_row : old_rows + row - unchanged, *vicinity.after, row, static_cast<Amount>(count));
    });
  }
  if (!std::ranges::is_sorted(listed)) hwy::VQSort(listed.data(), listed.size(), hwy::SortAscending());

  MovedCounts moved{.changes = {.numbers = Buffer<RowId>(listed.size())}, .places = Buffer<RowId>(listed.size())};
  Buffer<Amount> amounts(listed.size());
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const auto slot = static_cast<RowId>(listed[i]);
    moved.changes.numbers[i] = static_cast<RowId>(listed[i] >> 32U);
    moved.places[i] = slot < old_rows ? slot : slot + unchanged;
    amounts[i] = sums[slot];
  }
  set_amounts(moved.changes, std::move(amounts));
  return moved;
}

template <typename Amount>
CountChanges sum_counts(std::span<const RowCounts* const> by_atom, const Table& table) {
  CountChanges changes;
  Buffer<Amount> amounts;
  auto sums = Buffer<Amount>::zeroed(morsel_rows);
  for (std::size_t begin = 0; begin < table.rows; begin += morsel_rows) {
    for (const RowCounts* counts : by_atom) {
      counts->for_each(begin, begin + morsel_rows,
                       [&](RowId row, Count count) { sums[row - begin] += static_cast<Amount>(count); });
    }
    for (std::size_t i = 0; i < std::min(morsel_rows, table.rows - begin); ++i) {
      if (sums[i] == 0) continue;
      changes.numbers.push_back(table.origins.number(static_cast<RowId>(begin + i)));
      amounts.push_back(std::exchange(sums[i], 0));
    }
  }
  set_amounts(changes, std::move(amounts));
  return changes;
}

}  // namespace

MovedCounts moved_counts(const Versions& versions, ir::RelationId relation) {
  const Count most = std::max(versions.before().found.total, versions.after().found.total);
  if (most == 0) return {};
  return fits_64_bits(most, versions.after().inputs.size()) ? move_counts<std::int64_t>(versions, relation)
                                                            : move_counts<Int128>(versions, relation);
}

CountChanges without_zeros(CountChanges changes) {
  const bool wide = !changes.wide_amounts.empty();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < changes.numbers.size(); ++i) {
    if (wide ? changes.wide_amounts[i] == 0 : changes.amounts[i] == 0) continue;
    if (wide) changes.wide_amounts[kept] = changes.wide_amounts[i];
    changes.numbers[kept] = changes.numbers[i];
    changes.amounts[kept++] = changes.amounts[i];
  }
  changes.numbers.resize(kept);
  changes.amounts.resize(kept);
  if (wide) changes.wide_amounts.resize(kept);
  return changes;
}

CountChanges counts_of(const ir::Rule& rule, const Detection& detection, ir::RelationId relation, const Table& table) {
  if (detection.rows == 0) return {};
  std::vector<const RowCounts*> by_atom;
  for (std::size_t atom = 0; atom < rule.premise.atoms.size(); ++atom) {
    if (rule.premise.atoms[atom].relation == relation) by_atom.push_back(&detection.row_counts[atom]);
  }
  return fits_64_bits(detection.violations, by_atom.size()) ? sum_counts<std::int64_t>(by_atom, table)
                                                            : sum_counts<Int128>(by_atom, table);
}

}  // namespace limno::upkeep
