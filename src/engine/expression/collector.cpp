#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/expression/bag.h"
#include "engine/expression/grouping.h"

namespace limno::expression {
namespace {

using ir::Op;

template <typename Key>
void sort_keys(std::span<Key> keys) {
  if constexpr (sizeof(Key) == sizeof(std::int64_t)) {
    if (keys.size() > 16) return hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
  }
  std::ranges::sort(keys);
}

template <typename Key>
std::size_t count_different(std::span<Key> keys) {
  sort_keys(keys);
  return static_cast<std::size_t>(std::ranges::unique(keys).begin() - keys.begin());
}

class Collector : public Aggregator {
 public:
  Collector(const ir::Expr& aggregate, std::size_t groups, const Context& context)
      : op_(aggregate.op),
        type_(aggregate.type),
        argument_(aggregate.args[0]->type),
        groups_(groups),
        context_(context) {}

  void add(const Column* values, std::span<const RowId> groups) override {
    if (groups.empty()) return;
    if (argument_.kind == Kind::floating) {
      collect(narrow_, *values, groups, [&](std::size_t row) { return key_of(values->reals[row]); });
    } else if (argument_.kind == Kind::text && !keeps_codes(values->dictionary)) {
      collect(narrow_, *values, groups, [&](std::size_t row) {
        return texts_.intern((*values->dictionary)[static_cast<std::size_t>(values->ints[row])]);
      });
    } else if (values->ints.wide() || !wide_.keys.empty()) {
      for (std::size_t i = 0; i < narrow_.keys.size(); ++i) wide_.add(narrow_.groups[i], narrow_.keys[i]);
      narrow_ = {};
      collect(wide_, *values, groups, [&](std::size_t row) { return values->ints[row]; });
    } else {
      values->ints.visit(
          [&](const auto* ints) { collect(narrow_, *values, groups, [ints](std::size_t row) { return ints[row]; }); });
    }
    if (op_ != Op::count_distinct || values->misfits == 0) return;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (groups[row] == no_row || values->states[row] < State::misfit) continue;
      misfits_.add(groups[row],
                   values->states[row] == State::spoilt ? -1 : std::int64_t{spellings_.intern(values->spelling(row))});
    }
  }

  Column finish() override { return wide_.keys.empty() ? summarise(narrow_) : summarise(wide_); }

 private:
  template <typename Key, typename KeyOf>
  void collect(Bag<Key>& bag, const Column& values, std::span<const RowId> groups, KeyOf key_at) const {
    bag.groups.reserve(bag.groups.size() + groups.size());
    bag.keys.reserve(bag.keys.size() + groups.size());
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (row % morsel_rows == 0) context_.check_cancelled();
      if (groups[row] != no_row && values.state(row) == State::value)
        bag.add(groups[row], static_cast<Key>(key_at(row)));
    }
  }

  // Codes serve as keys until a second dictionary comes. From then on keys are codes in `texts_`.
  bool keeps_codes(const DictionaryPtr& dictionary) {
    if (narrow_.keys.empty()) sole_dictionary_ = dictionary;
    if (sole_dictionary_ == dictionary) return true;
    if (sole_dictionary_) {
      for (std::int64_t& key : narrow_.keys) key = texts_.intern((*sole_dictionary_)[static_cast<std::size_t>(key)]);
    }
    sole_dictionary_ = nullptr;
    return false;
  }

  template <typename Key>
  Column summarise(Bag<Key>& bag) {
    bag.arrange(groups_, context_);
    misfits_.arrange(groups_, context_);
    const bool counting = op_ == Op::count_distinct;
    Buffer<std::int64_t> counts(counting ? groups_ : 0);
    Buffer<double> reals(counting ? 0 : groups_);
    // A few large groups are worth as many tasks as a great many small ones.
    const std::size_t tasks = std::min(groups_, count_morsels(bag.keys.size() + groups_));
    parallel_for(context_, tasks, [&](std::size_t task, unsigned) {
      for (std::size_t group = groups_ * task / tasks; group < groups_ * (task + 1) / tasks; ++group) {
        if (counting) {
          counts[group] =
              static_cast<std::int64_t>(count_different(bag.of(group)) + count_different(misfits_.of(group)));
        } else if (!bag.of(group).empty()) {
          reals[group] = op_ == Op::median ? median(bag.of(group)) : deviation(bag.of(group));
        }
      }
    });
    if (counting) {
      return column_of_groups<std::int64_t>(type_, {0, bag.keys.size() + misfits_.keys.size()}, groups_, context_,
                                            [&](std::size_t group, std::int64_t& out) {
                                              out = counts[group];
                                              return State::value;
                                            });
    }
    return column_of_groups<double>(type_, {}, groups_, context_, [&](std::size_t group, double& out) {
      if (bag.of(group).size() < (op_ == Op::median ? 1U : 2U)) return State::null;
      out = reals[group];
      return std::isnan(out) ? State::spoilt : State::value;
    });
  }

  template <typename Key>
  double median(std::span<Key> keys) const {
    sort_keys(keys);
    const Int128 low = keys[(keys.size() - 1) / 2];
    const Int128 high = keys[keys.size() / 2];
    if (argument_.kind == Kind::floating) return std::midpoint(real_of(low), real_of(high));
    const auto sum = checked_sum(low, high);
    return sum ? to_double(*sum, argument_.scale) / 2 : to_double(low / 2 + high / 2, argument_.scale);
  }

  // Sorting first makes the sums independent of the order of the rows.
  template <typename Key>
  double deviation(std::span<Key> keys) const {
    sort_keys(keys);
    const bool real = argument_.kind == Kind::floating;
    const auto above_least = [&](Key key) {
      if (real) return static_cast<long double>(real_of(key)) - real_of(keys[0]);
      return static_cast<long double>(static_cast<std::conditional_t<sizeof(Key) == 8, std::uint64_t, UInt128>>(
          static_cast<UInt128>(key) - static_cast<UInt128>(keys[0])));
    };
    long double mean = 0;
    for (const Key key : keys) mean += above_least(key);
    mean /= static_cast<long double>(keys.size());
    long double squares = 0;
    for (const Key key : keys) {
      const long double distance = above_least(key) - mean;
      squares += distance * distance;
    }
    const auto unit = static_cast<long double>(power_of_ten(argument_.scale));
    return static_cast<double>(std::sqrt(squares / static_cast<long double>(keys.size() - 1)) / unit);
  }

  Op op_;
  Type type_, argument_;
  std::size_t groups_;
  const Context& context_;
  Bag<std::int64_t> narrow_;
  Bag<Int128> wide_;  // takes over at the first wide value
  Bag<std::int64_t> misfits_;
  DictionaryPtr sole_dictionary_;
  DictionaryBuilder texts_, spellings_;
};

}  // namespace

std::unique_ptr<Aggregator> create_collector(const ir::Expr& aggregate, std::size_t groups, const Context& context) {
  return std::make_unique<Collector>(aggregate, groups, context);
}

}  // namespace limno::expression
