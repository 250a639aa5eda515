#include "engine/delta/rule_counts.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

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

// Calls use(row, count) for each count of each atom of the relation.
template <typename Use>
void for_counts(const Versions::Version& version, const Versions& versions, ir::RelationId relation, Use use) {
  const std::vector<ir::Atom>& atoms = versions.after().rule.premise.atoms;
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    if (atoms[atom].relation == relation) version.found.by_row[atom]->for_each(use);
  }
}

// The numbers of two sorted lists, and the sum for each.
template <typename Moves>
auto sum_sorted(const std::array<Buffer<typename Moves::Move>, 2>& moves) {
  const auto *a = moves[0].begin(), *a_end = moves[0].end(), *b = moves[1].begin(), *b_end = moves[1].end();
  const std::size_t most = moves[0].size() + moves[1].size();
  Buffer<RowId> numbers(most);
  Buffer<typename Moves::Amount> amounts(most);
  std::size_t size = 0;
  RowId last = no_row;
  typename Moves::Amount sum = 0;
  const auto add = [&](typename Moves::Move move) {
    const bool is_new = std::exchange(last, Moves::number(move)) != Moves::number(move);
    size += is_new ? 1 : 0;
    sum = sum * (is_new ? 0 : 1) + Moves::amount(move);
    numbers[size - 1] = last;
    amounts[size - 1] = sum;
  };
  // With no branch to mispredict.
  while (a != a_end && b != b_end) {
    const bool from_a = Moves::number(*a) <= Moves::number(*b);
    add(*(from_a ? a : b));
    a += from_a ? 1 : 0;
    b += from_a ? 0 : 1;
  }
  std::for_each(a, a_end, add);
  std::for_each(b, b_end, add);
  numbers.resize(size);
  amounts.resize(size);
  return std::pair(std::move(numbers), std::move(amounts));
}

template <typename Moves>
CountChanges sum_moves(const Versions& versions, ir::RelationId relation, std::array<std::size_t, 2> sizes,
                       const Context& context) {
  std::array<Buffer<typename Moves::Move>, 2> moves;
  parallel_for(context, 2, [&](std::size_t side, unsigned /*worker*/) {
    const Versions::Version& version = side == 0 ? versions.before() : versions.after();
    const Origins& origins = (versions.vicinity(relation).*version.table)->origins;
    const typename Moves::Amount sign = side == 0 ? -1 : 1;
    moves[side].resize(sizes[side]);
    auto* out = moves[side].data();
    for_counts(version, versions, relation, [&](RowId row, Count count) {
      *out++ = Moves::make(origins.number(row), sign * static_cast<typename Moves::Amount>(count));
    });
    if (sizes[side] > 1) Moves::sort(moves[side]);
  });
  auto [numbers, amounts] = sum_sorted<Moves>(moves);
  CountChanges changes{.numbers = std::move(numbers)};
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

CountChanges moved_counts(const Versions& versions, ir::RelationId relation, const Context& context) {
  std::array<std::size_t, 2> sizes{};
  std::array<Count, 2> bits{};
  parallel_for(context, 2, [&](std::size_t side, unsigned /*worker*/) {
    std::size_t size = 0;
    Count seen = 0;
    for_counts(side == 0 ? versions.before() : versions.after(), versions, relation, [&](RowId /*row*/, Count count) {
      ++size;
      seen |= count;
    });
    sizes[side] = size;
    bits[side] = seen;
  });
  if (sizes[0] + sizes[1] == 0) return {};
  return (bits[0] | bits[1]) <= INT32_MAX ? sum_moves<NarrowMoves>(versions, relation, sizes, context)
                                          : sum_moves<WideMoves>(versions, relation, sizes, context);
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
