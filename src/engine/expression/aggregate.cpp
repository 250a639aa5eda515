#include "engine/expression/aggregate.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "engine/expression/grouping.h"
#include "engine/expression/wide_sums.h"
#include "engine/terms/aggregates.h"

namespace limno {
namespace {

using namespace expression;
using ir::Op;

constexpr double infinity = std::numeric_limits<double>::infinity();

// An aggregate that keeps a fixed amount for each group.
class Folder : public Aggregator {
 public:
  Folder(const ir::Expr& aggregate, std::size_t groups, const Context& job)
      : op(aggregate.op), type(aggregate.type), context(job), lanes(groups, job) {}

 protected:
  // Calls `fold(slot, row)` for the rows that count.
  template <typename Fold>
  void fold_rows(std::span<const RowId> groups, const State* states, Fold fold) const {
    lanes.deal(groups, states, [fold, of = groups.data()](std::size_t offset, const RowId* rows, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) fold(offset + of[rows[i]], rows[i]);
    });
  }

  template <typename T, typename Compute>
  Column results(Bounds bounds, Compute compute) const {
    return column_of_groups<T>(type, bounds, lanes.groups(), context, compute);
  }

  // Counts the values of each group, for those aggregates that ask.
  void count(std::span<const RowId> groups, const State* states) {
    if (counts.empty()) counts = Buffer<std::int64_t>::zeroed(lanes.slots());
    fold_rows(groups, states, [to = counts.data()](std::size_t slot, RowId) { ++to[slot]; });
  }
  void unite_counts() {
    count({}, nullptr);
    lanes.unite([&](std::size_t group, std::size_t slot) { counts[group] += counts[slot]; });
  }

  Op op;
  Type type;
  const Context& context;
  Lanes lanes;
  Buffer<std::int64_t> counts;
};

class Counter : public Folder {
 public:
  using Folder::Folder;

  void add(const Column* values, std::span<const RowId> groups) override {
    rows_ += groups.size();
    if (values == nullptr || values->nulls == 0) return count(groups, nullptr);
    if (values->misfits == 0) return count(groups, states_of(*values));
    Buffer<State> states(groups.size());
    for (std::size_t i = 0; i < states.size(); ++i)
      states[i] = values->states[i] == State::null ? State::null : State::value;
    count(groups, states.data());
  }

  Column finish() override {
    unite_counts();
    return results<std::int64_t>({0, rows_}, [&](std::size_t group, std::int64_t& out) {
      out = counts[group];
      return State::value;
    });
  }

 private:
  std::size_t rows_ = 0;
};

// A sum is high * 2^64 + low. There are no high parts until the bounds of the values allow an overflow.
class ExactSummer : public Folder {
 public:
  ExactSummer(const ir::Expr& aggregate, std::size_t groups, const Context& job)
      : Folder(aggregate, groups, job),
        scale_(aggregate.args[0]->type.scale),
        lows_(Buffer<std::int64_t>::zeroed(lanes.slots())) {}

  void add(const Column* values, std::span<const RowId> groups) override {
    if (op == Op::avg) count(groups, states_of(*values));
    bounds_ = bounds_ + Bounds{values->ints.min(), values->ints.max()} * Bounds{0, groups.size()};
    if (!bounds_.narrow() && highs_.empty()) highs_ = Buffer<Int128>::zeroed(lanes.slots());
    values->ints.visit([&](const auto* units) {
      if (highs_.empty()) {
        fold_rows(groups, states_of(*values), [units, to = lows_.data()](std::size_t slot, RowId row) {
          to[slot] += static_cast<std::int64_t>(units[row]);
        });
      } else {
        fold_rows(groups, states_of(*values), [&](std::size_t slot, RowId row) { add_wide(slot, units[row]); });
      }
    });
  }

  Column finish() override {
    lanes.unite([&](std::size_t group, std::size_t slot) {
      add_wide(group, lows_[slot]);
      if (!highs_.empty()) highs_[group] += highs_[slot];
    });
    if (op == Op::avg) {
      unite_counts();
      return results<double>({}, [&](std::size_t group, double& out) { return average(group, out); });
    }
    if (highs_.empty() && type.scale == scale_) {
      return results<std::int64_t>(bounds_, [&](std::size_t group, std::int64_t& out) {
        out = lows_[group];
        return State::value;
      });
    }
    return results<Int128>({}, [&](std::size_t group, Int128& out) {
      const auto sum = total(group);
      return store(sum ? shift_digits(*sum, type.scale - scale_) : sum, out);
    });
  }

 private:
  void add_wide(std::size_t slot, Int128 units) {
    const Int128 sum = units + lows_[slot];
    lows_[slot] = static_cast<std::int64_t>(sum);
    if (sum != lows_[slot]) highs_[slot] += (sum - lows_[slot]) >> 64;
  }

  std::optional<Int128> total(std::size_t group) const {
    return highs_.empty() ? lows_[group] : scaled_sum(highs_[group], Int128{1} << 64U, lows_[group]);
  }

  State average(std::size_t group, double& out) const {
    if (counts[group] == 0) return State::null;
    const auto sum = total(group);
    const long double units = sum ? static_cast<long double>(*sum) : static_cast<long double>(highs_[group]) * 0x1p64L;
    out = exact_average(units, scale_, counts[group]);
    return State::value;
  }

  int scale_;
  Bounds bounds_{0, 0};
  Buffer<std::int64_t> lows_;
  Buffer<Int128> highs_;
};

class RealSummer : public Folder {
 public:
  using Folder::Folder;

  void add(const Column* values, std::span<const RowId> groups) override {
    if (op == Op::avg) count(groups, states_of(*values));
    admit(values->reals);
    fold_rows(groups, states_of(*values), [this, reals = values->reals.data()](std::size_t slot, RowId row) {
      if (std::isfinite(reals[row])) return sums_.add(slot, reals[row]);
      infinities_[slot] += reals[row];
    });
  }

  Column finish() override {
    if (op == Op::avg) unite_counts();
    lanes.unite([&](std::size_t group, std::size_t slot) {
      sums_.merge(group, slot);
      if (!infinities_.empty()) infinities_[group] += infinities_[slot];
    });
    if (type.kind == Kind::text) return unrounded();
    return results<double>({}, [&](std::size_t group, double& out) {
      if (op == Op::avg && counts[group] == 0) return State::null;
      if (!infinities_.empty() && infinities_[group] != 0) {
        out = infinities_[group];
        return std::isnan(out) ? State::spoilt : State::value;
      }
      out = sums_.rounded(group);
      if (op == Op::sum) return State::value;
      const auto size = static_cast<double>(counts[group]);
      out = std::isfinite(out) ? out / size : sums_.rounded(group, -64) / size * 0x1p64;
      return State::value;
    });
  }

 private:
  Column unrounded() {
    ColumnBuilder texts(type);
    for (std::size_t group = 0; group < lanes.groups(); ++group) {
      if (group % morsel_rows == 0) context.check_cancelled();
      std::string text;
      double part = infinities_.empty() || infinities_[group] == 0 ? sums_.rounded(group) : infinity;
      while (part != 0 && std::isfinite(part)) {
        append_float(text, part);
        text += ' ';
        sums_.admit(std::abs(part), std::abs(part));
        sums_.add(group, -part);
        part = sums_.rounded(group);
      }
      texts.append(part == 0 ? Value::of_text(text + '0') : Value::null(type));
    }
    return std::move(texts).finish();
  }

  void admit(const Buffer<double>& reals) {
    double smallest = infinity;
    double largest = 0;
    for (const double real : reals) {
      if (std::isfinite(real)) {
        if (real != 0) smallest = std::min(smallest, std::abs(real));
        largest = std::max(largest, std::abs(real));
      } else if (infinities_.empty()) {
        infinities_ = Buffer<double>::zeroed(lanes.slots());
      }
    }
    if (largest > 0) sums_.admit(smallest, largest);
  }

  WideSums sums_{lanes.slots()};
  Buffer<double> infinities_;  // the sum of the infinite values, which no order changes
};

// min or max of numbers. A value is kept as an unsigned *score* that is higher the better it is, and 0 for none.
class NumberExtremist : public Folder {
 public:
  using Folder::Folder;

  void add(const Column* values, std::span<const RowId> groups) override {
    const auto fold = [&]<typename Score>(Buffer<Score>& best, auto number_at) {
      if (best.empty()) best = Buffer<Score>::zeroed(lanes.slots());
      fold_rows(groups, states_of(*values), [number_at, sign = sign_, to = best.data()](std::size_t slot, RowId row) {
        to[slot] = std::max(to[slot], static_cast<Score>(number_at(row)) * static_cast<Score>(sign) + zero<Score>);
      });
    };
    if (type.kind == Kind::floating)
      return fold(narrow_, [reals = values->reals.data()](RowId row) { return key_of(reals[row]); });
    const Bounds bounds{values->ints.min(), values->ints.max()};
    bounds_ = bounds_ | bounds;
    if (!bounds.narrow()) return fold(wide_, [values](RowId row) { return values->ints[row]; });
    values->ints.visit([&](const auto* units) { fold(narrow_, [units](RowId row) { return units[row]; }); });
  }

  Column finish() override {
    lanes.unite([&](std::size_t group, std::size_t slot) {
      narrow_[group] = std::max(narrow_[group], narrow_[slot]);
      if (!wide_.empty()) wide_[group] = std::max(wide_[group], wide_[slot]);
    });
    const auto narrow = [&](std::size_t group, std::int64_t& out) {
      if (narrow_[group] == 0) return State::null;
      out = static_cast<std::int64_t>(narrow_[group] - zero<std::uint64_t>) * sign_;
      return State::value;
    };
    if (type.kind == Kind::floating) {
      return results<double>({}, [&](std::size_t group, double& out) {
        std::int64_t key = 0;
        const State state = narrow(group, key);
        out = real_of(key);
        return state;
      });
    }
    if (wide_.empty()) return results<std::int64_t>(bounds_, narrow);
    return results<Int128>({}, [&](std::size_t group, Int128& out) {
      const UInt128 widened = narrow_[group] == 0 ? 0 : narrow_[group] + zero<UInt128> - zero<std::uint64_t>;
      const UInt128 best = std::max(wide_[group], widened);
      if (best == 0) return State::null;
      out = static_cast<Int128>(best - zero<UInt128>) * sign_;
      return State::value;
    });
  }

 private:
  // The score of the number 0.
  template <typename Score>
  static constexpr Score zero = Score{1} << (8 * sizeof(Score) - 1);

  std::int64_t sign_ = op == Op::max ? 1 : -1;
  Buffer<std::uint64_t> narrow_ = Buffer<std::uint64_t>::zeroed(lanes.slots());
  Buffer<UInt128> wide_;
  Bounds bounds_{0, 0};
};

class TextExtremist : public Folder {
 public:
  using Folder::Folder;

  void add(const Column* values, std::span<const RowId> groups) override {
    if (dictionaries_.empty() || dictionaries_.back() != values->dictionary)
      dictionaries_.push_back(values->dictionary);
    fold_rows(groups, states_of(*values), [&](std::size_t slot, RowId row) {
      offer(slot, (*values->dictionary)[static_cast<std::size_t>(values->ints[row])]);
    });
  }

  Column finish() override {
    lanes.unite([&](std::size_t group, std::size_t slot) {
      if (seen_[slot]) offer(group, best_[slot]);
    });
    return results<std::string_view>({}, [&](std::size_t group, std::string_view& out) {
      if (seen_[group]) out = best_[group];
      return seen_[group] ? State::value : State::null;
    });
  }

 private:
  void offer(std::size_t slot, std::string_view text) {
    if (seen_[slot] && !(op == Op::min ? text < best_[slot] : best_[slot] < text)) return;
    best_[slot] = text;
    seen_[slot] = true;
  }

  Buffer<std::string_view> best_{lanes.slots()};
  Buffer<bool> seen_ = Buffer<bool>::zeroed(lanes.slots());
  std::vector<DictionaryPtr> dictionaries_;  // where the texts lie
};

}  // namespace

double exact_average(long double units, int scale, std::int64_t count) {
  const long double divisor = static_cast<long double>(power_of_ten(scale)) * static_cast<long double>(count);
  // Dividing exact floats rounds once, so the average of equal values is that value.
  const bool exact = std::abs(units) < 0x1p53L && divisor < 0x1p53L;
  return exact ? static_cast<double>(units) / static_cast<double>(divisor) : static_cast<double>(units / divisor);
}

std::vector<double> parts_of_sum(std::string_view text) {
  std::vector<double> parts;
  for (std::size_t at = 0; at < text.size(); ++at) {
    at = std::from_chars(text.data() + at, text.data() + text.size(), parts.emplace_back()).ptr - text.data();
  }
  return parts;
}

std::unique_ptr<Aggregator> Aggregator::create(const ir::Expr& aggregate, std::size_t groups, const Context& context) {
  if (aggregate.op == Op::count) return std::make_unique<Counter>(aggregate, groups, context);
  if (aggregate.op == Op::term_aggregate) return terms::create_aggregator(aggregate, groups, context);
  const Kind kind = aggregate.args.at(0)->type.kind;
  if (aggregate.op == Op::sum || aggregate.op == Op::avg) {
    if (kind == Kind::floating) return std::make_unique<RealSummer>(aggregate, groups, context);
    return std::make_unique<ExactSummer>(aggregate, groups, context);
  }
  if (aggregate.op != Op::min && aggregate.op != Op::max) return create_collector(aggregate, groups, context);
  if (kind == Kind::text) return std::make_unique<TextExtremist>(aggregate, groups, context);
  return std::make_unique<NumberExtremist>(aggregate, groups, context);
}

}  // namespace limno
