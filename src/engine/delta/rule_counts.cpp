#include "engine/delta/rule_counts.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <atomic>

namespace limno::upkeep {
namespace {

bool fits_64_bits(Count violations, std::size_t atoms) { return violations <= INT64_MAX / std::max<Count>(atoms, 1); }

void set_amounts(CountChanges& changes, Buffer<std::int64_t> amounts) { changes.amounts = std::move(amounts); }
void set_amounts(CountChanges& changes, Buffer<Int128> amounts) {
  changes.amounts = Buffer<std::int64_t>::zeroed(amounts.size());
  changes.wide_amounts = std::move(amounts);
}

// A row's number above an amount of 32 bits, so that millions of them sort as plain integers.
struct NarrowMoves {
  using Move = std::uint64_t;
  using Amount = std::int64_t;
  static Move make(RowId number, Amount amount) { return Move{number} << 32U | static_cast<std::uint32_t>(amount); }
  static RowId number(Move move) { return static_cast<RowId>(move >> 32U); }
  static Amount amount(Move move) { return static_cast<std::int32_t>(move); }
  static void sort(Buffer<Move>& moves) { hwy::VQSort(moves.data(), moves.size(), hwy::SortAscending()); }
};

struct WideMoves {
  using Amount = Int128;
  struct Move {
    RowId number;
    Amount amount;
  };
  static Move make(RowId number, Amount amount) { return {number, amount}; }
  static RowId number(Move move) { return move.number; }
  static Amount amount(Move move) { return move.amount; }
  static void sort(Buffer<Move>& moves) { std::ranges::sort(moves, {}, &Move::number); }
};

// Calls use(table, row, count, sign) for each count of each atom in both versions. The sign is that of its version.
template <typename Use>
void for_counts(const Versions& versions, ir::RelationId relation, Use use) {
  const std::vector<ir::Atom>& atoms = versions.after().rule.premise.atoms;
  for (const Versions::Version* version : {&versions.before(), &versions.after()}) {
    const Table& table = *(versions.vicinity(relation).*version->table);
    const int sign = version == &versions.before() ? -1 : 1;
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
      if (atoms[atom].relation != relation) continue;
      version->found.by_row[atom]->for_each([&](RowId row, Count count) { use(table, row, count, sign); });
    }
  }
}

template <typename Moves>
CountChanges sum_moves(const Versions& versions, ir::RelationId relation, std::size_t size) {
  using Amount = typename Moves::Amount;
  Buffer<typename Moves::Move> moves(size);
  std::size_t next = 0;
  for_counts(versions, relation, [&](const Table& table, RowId row, Count count, int sign) {
    moves[next++] = Moves::make(table.origins.number(row), sign * static_cast<Amount>(count));
  });
  Moves::sort(moves);
  CountChanges changes;
  Buffer<Amount> amounts;
  changes.numbers.reserve(size);
  amounts.reserve(size);
  for (const auto move : moves) {
    if (changes.numbers.empty() || changes.numbers.back() != Moves::number(move)) {
      changes.numbers.push_back(Moves::number(move));
      amounts.push_back(0);
    }
    amounts.back() += Moves::amount(move);
  }
  set_amounts(changes, std::move(amounts));
  return changes;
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

CountChanges moved_counts(const Versions& versions, ir::RelationId relation) {
  std::size_t size = 0;
  Count bits = 0;
  for_counts(versions, relation, [&](const Table& /*table*/, RowId /*row*/, Count count, int /*sign*/) {
    ++size;
    bits |= count;
  });
  if (size == 0) return {};
  return bits <= INT32_MAX ? sum_moves<NarrowMoves>(versions, relation, size)
                           : sum_moves<WideMoves>(versions, relation, size);
}

std::int64_t gain_of_rows(const CountChanges& moved, const StoredCounts& stored, const Context& context) {
  std::atomic<std::int64_t> gain = 0;
  parallel_ranges(context, moved.numbers.size(), [&](std::size_t begin, std::size_t end, unsigned /*worker*/) {
    const Buffer<Count> counts = stored.at({moved.numbers.data() + begin, end - begin});
    std::int64_t own = 0;
    for (std::size_t i = 0; i < counts.size(); ++i)
      own += (count_after(moved, begin + i, counts[i]) > 0 ? 1 : 0) - (counts[i] > 0 ? 1 : 0);
    gain += own;
  });
  return gain;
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
