#include "workspace/storage/counts.h"

#include <queue>

#include "workspace/storage/merging.h"

namespace limno::storage {
namespace {

// Each run names this many of its rows with the highest amounts, so that a report need not read the rest.
constexpr std::size_t most_leaders = 256;

struct CountRun {
  Numbers numbers;
  Array amounts, leaders;

  static CountRun of(const Piece& piece) {
    Unpacker in(piece.directory());
    return {.numbers = Numbers::unpack(in), .amounts = Array::unpack(in), .leaders = Array::unpack(in)};
  }
};

Int128 wrapping_sum(Int128 a, Int128 b) {
  return static_cast<Int128>(static_cast<UInt128>(a) + static_cast<UInt128>(b));
}

Int128 amount_of(const CountChanges& changes, std::size_t i) {
  return changes.wide_amounts.empty() ? changes.amounts[i] : changes.wide_amounts[i];
}

void append(CountChanges& changes, RowId number, Int128 amount) {
  if (amount == 0) return;
  const bool fits = amount == static_cast<std::int64_t>(amount);
  if (!fits || !changes.wide_amounts.empty()) {
    for (std::size_t i = changes.wide_amounts.size(); i < changes.numbers.size(); ++i)
      changes.wide_amounts.push_back(changes.amounts[i]);
    changes.wide_amounts.push_back(amount);
  }
  changes.numbers.push_back(number);
  changes.amounts.push_back(fits ? static_cast<std::int64_t>(amount) : 0);
}

// The rows with the highest positive amounts, and the lowest numbers among equals, in that order.
Buffer<RowId> highest(const CountChanges& changes, std::size_t wanted) {
  if (wanted == 0) return {};
  std::priority_queue<std::pair<Int128, RowId>> best;  // by negated amount, so the worst is on top
  Int128 bar = 0;
  for (std::size_t i = 0; i < changes.numbers.size(); ++i) {
    const Int128 amount = amount_of(changes, i);
    if (amount <= bar) continue;
    best.emplace(-amount, changes.numbers[i]);
    if (best.size() > wanted) best.pop();
    if (best.size() == wanted) bar = -best.top().first;
  }
  Buffer<RowId> rows(best.size());
  for (; !best.empty(); best.pop()) rows[best.size() - 1] = best.top().second;
  return rows;
}

Draft encode(const CountChanges& changes) {
  const std::span<const RowId> rows = changes.numbers;
  Int128 min = 0, max = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    min = std::min(min, amount_of(changes, i));
    max = std::max(max, amount_of(changes, i));
  }
  const std::size_t width = IntVector(0, min, max).width(), span = rows.back() - rows.front() + 1;
  const bool dense = span * width <= rows.size() * (width + sizeof(RowId));
  IntVector amounts(dense ? span : rows.size(), min, max);
  amounts.visit([&]<typename T>(T* out) {
    if (dense) std::fill_n(out, span, T{0});
    for (std::size_t i = 0; i < rows.size(); ++i)
      out[dense ? rows[i] - rows[0] : i] = static_cast<T>(amount_of(changes, i));
  });

  Draft draft;
  Packer out;
  (dense ? Numbers{.count = span, .first = rows.front(), .last = rows.back()} : Numbers::add(draft, rows)).pack(out);
  add_array(draft, draft.keep(std::move(amounts))).pack(out);
  add_array(draft, draft.keep(highest(changes, most_leaders))).pack(out);
  draft.add_directory(std::move(out).finish());
  return draft;
}

// From the smallest run on, so that the largest is passed over once.
CountChanges sum_of(std::span<const PiecePtr> pieces, const Context& context) {
  CountChanges sum;
  for (std::size_t left = pieces.size(); left-- > 0;) {
    context.check_cancelled();
    const Piece& piece = *pieces[left];
    const CountRun run = CountRun::of(piece);
    const Buffer<RowId> numbers = run.numbers.read(piece, Picks(context));
    const CountChanges earlier = std::exchange(sum, {});
    sum.numbers.reserve(numbers.size() + earlier.numbers.size());
    sum.amounts.reserve(numbers.size() + earlier.numbers.size());
    std::size_t next = 0;
    const auto copy_earlier_below = [&](RowId number) {
      for (; next < earlier.numbers.size() && earlier.numbers[next] < number; ++next) {
        append(sum, earlier.numbers[next], amount_of(earlier, next));
      }
    };
    Picks(context).read_ints(piece, run.amounts).visit([&](const auto* amounts) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        copy_earlier_below(numbers[i]);
        const bool in_both = next < earlier.numbers.size() && earlier.numbers[next] == numbers[i];
        append(sum, numbers[i], wrapping_sum(amounts[i], in_both ? amount_of(earlier, next++) : 0));
      }
    });
    copy_earlier_below(no_row);
  }
  return sum;
}

}  // namespace

Counts::Counts(PieceFiles& files, Unpacker& in) : files_(files) {
  for (auto count = in.number(); count > 0; --count) pieces_.push_back(files.unpack(in));
}

void Counts::pack(Packer& out) const {
  out.number(pieces_.size());
  for (const PiecePtr& piece : pieces_) PieceFiles::pack(out, *piece);
}

Buffer<Count> Counts::at(std::span<const RowId> numbers) const {
  auto counts = Buffer<Count>::zeroed(numbers.size());
  for (const PiecePtr& piece : pieces_) {
    const CountRun run = CountRun::of(*piece);
    const Numbers::Found found = run.numbers.find(*piece, numbers);
    Picks(found.places, files_.context()).read_ints(*piece, run.amounts).visit([&](const auto* amounts) {
      for (std::size_t i = 0; i < found.which.size(); ++i) counts[found.which[i]] += static_cast<Count>(amounts[i]);
    });
  }
  return counts;
}

Buffer<RowId> Counts::leading_rows(std::size_t wanted) const {
  Buffer<RowId> candidates;
  bool are_all = true;
  for (const PiecePtr& piece : pieces_) {
    const Array leaders = CountRun::of(*piece).leaders;
    candidates.append(Picks(files_.context()).read<RowId>(*piece, leaders));
    are_all = are_all && leaders.count < most_leaders;
  }
  std::ranges::sort(candidates);
  candidates.resize(static_cast<std::size_t>(std::unique(candidates.begin(), candidates.end()) - candidates.begin()));
  const Buffer<Count> counts = at(candidates);
  CountChanges known;
  for (std::size_t i = 0; i < candidates.size(); ++i) append(known, candidates[i], static_cast<Int128>(counts[i]));
  if (known.numbers.size() < wanted && !are_all) known = sum_of(pieces_, files_.context());
  return highest(known, wanted);
}

void Counts::insert(const CountChanges& changes) {
  if (changes.numbers.empty()) return;
  pieces_.push_back(files_.add(encode(changes), Worth::derived));
  std::ranges::stable_sort(pieces_, std::greater(), &Piece::size);
}

void Counts::add(const CountChanges& changes) {
  if (changes.numbers.empty()) return;
  insert(changes);
  // About the bytes of a listed row. Sizes are compared in bytes, as that needs no run to be read.
  constexpr std::size_t item_bytes = 6;
  std::vector<std::size_t> sizes;
  for (const PiecePtr& piece : pieces_) sizes.push_back(piece->size() / item_bytes);
  const std::size_t count = runs_to_merge(sizes, changes.numbers.size() / 4);
  if (count == 0) return;
  const CountChanges sum = sum_of(std::span(pieces_).last(count), files_.context());
  pieces_.resize(pieces_.size() - count);
  insert(sum);
}

}  // namespace limno::storage
