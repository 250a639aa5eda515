#include "engine/delta/views/running.h"

#include <algorithm>
#include <array>

#include "engine/delta/views/layout.h"
#include "engine/delta/views/rows.h"
#include "engine/expression/aggregate.h"
#include "engine/expression/exact.h"

namespace limno::views {
namespace {

using ir::Op;

class Advance {
 public:
  Advance(const ir::Select& groups, const Partials& partials, std::span<bool> unknown, const Context& context)
      : outputs_(groups.outputs), partials_(partials), unknown_(unknown), context_(context), result_(outputs_.size()) {}

  std::vector<ColumnPtr> run(ColumnId members) && {
    // Last first, since the state of an aggregate comes after it.
    for (auto id = static_cast<ColumnId>(outputs_.size()); id-- > members;) result_[id] = share(aggregate(id));
    const Column& first = *partials_.columns[members + 1];
    Buffer<RowId> spellers(size());
    for (std::size_t group = 0; group < size(); ++group) {
      const RowId stored = partials_.stored[group], joined = partials_.joined[group];
      spellers[group] = joined != no_row && first.ints[joined] <= first.ints[stored] ? joined : stored;
    }
    for (ColumnId id = 0; id < members; ++id) result_[id] = share(partials_.columns[id]->take(spellers));
    return std::move(result_);
  }

 private:
  std::size_t size() const { return unknown_.size(); }

  // A column of what `value_of` gives each group, where nothing says that it is unknown.
  template <typename ValueOf>
  Column each_group(Type type, ValueOf value_of) {
    ColumnBuilder column(type);
    for (std::size_t group = 0; group < size(); ++group) {
      const std::optional<Value> value = value_of(group);
      unknown_[group] = unknown_[group] || !value;
      column.append(value.value_or(Value::null(type)));
    }
    return std::move(column).finish();
  }

  Column aggregate(ColumnId id) {
    const ir::Expr& expr = *outputs_[id];
    if (!is_running(expr.op)) return each_group(expr.type, [](std::size_t) { return std::nullopt; });
    if (expr.op == Op::min || expr.op == Op::max) return extreme(id);
    if (expr.op == Op::avg) return average(id);
    if (expr.op == Op::count || is_exact(expr.type.kind)) return exact_sum(id);
    return real_sum(expr, expr.type.kind == Kind::text ? id : id + 1);
  }

  Column exact_sum(ColumnId id) {
    const Column& sums = *partials_.columns[id];
    const ir::Expr& expr = *outputs_[id];
    const bool is_rounded = expr.op == Op::sum && expr.type.scale < expr.args[0]->type.scale;
    return each_group(expr.type, [&](std::size_t group) -> std::optional<Value> {
      std::optional<Int128> sum = 0;
      for (const auto& [row, sign] : terms(group)) {
        if (row == no_row) continue;
        if (sums.state(row) == State::value) sum = expression::checked_sum(*sum, sign * sums.ints[row]);
        if (is_rounded || !sum || sums.state(row) != State::value) return std::nullopt;
      }
      return Value::exact(expr.type, *sum);
    });
  }

  // `sum` over the parts of the unrounded sums in column `id`.
  Column real_sum(const ir::Expr& sum, ColumnId id) {
    const Column& sums = *partials_.columns[id];
    Column parts{.type = {Kind::floating}};
    Buffer<RowId> groups;
    for (RowId group = 0; group < size(); ++group) {
      for (const auto& [row, sign] : terms(group)) {
        if (row == no_row) continue;
        unknown_[group] = unknown_[group] || sums.state(row) != State::value;
        for (const double part : parts_of_sum(sums.value(row).text)) {
          parts.reals.push_back(sign * part);
          groups.push_back(group);
        }
      }
    }
    parts.size = groups.size();
    const auto aggregator = Aggregator::create(sum, size(), context_);
    if (!groups.empty()) aggregator->add(&parts, groups);
    return aggregator->finish();
  }

  Column average(ColumnId id) {
    const ir::Expr& expr = *outputs_[id];
    const Column &counts = *result_[id + 1], &sums = *result_[id + 2];
    const bool exact = is_exact(sums.type.kind);
    const Column rounded = exact ? Column() : real_sum(*ir::call(Op::sum, expr.type, expr.args), id + 2);
    return each_group(expr.type, [&](std::size_t group) -> std::optional<Value> {
      if (unknown_[group] || sums.state(group) != State::value) return std::nullopt;
      const auto count = static_cast<std::int64_t>(counts.ints[group]);
      if (count == 0) return Value::null(expr.type);
      if (!exact) return Value::floating(rounded.reals[group] / static_cast<double>(count));
      return Value::floating(exact_average(static_cast<long double>(sums.ints[group]), sums.type.scale, count));
    });
  }

  Column extreme(ColumnId id) {
    const Column& values = *partials_.columns[id];
    const auto best_of = [&](const Buffer<RowId>& some) {
      auto groups = Buffer<RowId>::filled(values.size, no_row);
      for (RowId group = 0; group < size(); ++group) {
        for (const RowId row : {some[group], partials_.joined[group]}) {
          if (row != no_row) groups[row] = group;
        }
      }
      const auto aggregator = Aggregator::create(*outputs_[id], size(), context_);
      aggregator->add(&values, groups);
      return aggregator->finish();
    };
    const Column changed = best_of(partials_.left);
    for (RowId group = 0; group < size(); ++group) {
      const RowId left = partials_.left[group], joined = partials_.joined[group];
      if (left == no_row || values.state(left) != State::value) continue;
      const bool is_made_up_for = joined != no_row && is_same_cell(changed, group, values, joined);
      if (!is_made_up_for && is_same_cell(values, left, values, partials_.stored[group])) unknown_[group] = true;
    }
    return best_of(partials_.stored);
  }

  std::array<std::pair<RowId, int>, 3> terms(std::size_t group) const {
    return {{{partials_.stored[group], 1}, {partials_.left[group], -1}, {partials_.joined[group], 1}}};
  }

  const ir::Exprs& outputs_;
  const Partials& partials_;
  std::span<bool> unknown_;
  const Context& context_;
  std::vector<ColumnPtr> result_;
};

}  // namespace

bool is_running(Op aggregate) {
  return aggregate == Op::count || aggregate == Op::sum || aggregate == Op::avg || aggregate == Op::min ||
         aggregate == Op::max;
}

std::vector<ColumnPtr> advance_groups(const ir::Select& groups, const Partials& partials, std::span<bool> unknown,
                                      const Context& context) {
  return Advance(groups, partials, unknown, context).run(members_column(groups));
}

}  // namespace limno::views
