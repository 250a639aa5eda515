#include "engine/delta/index/ranges.h"

#include <algorithm>

#include "table/calendar.h"
#include "table/used_texts.h"

namespace limno::probing {
namespace {

using ir::Op;

// The ordinals next to a value, which are the same if it has one.
struct Between {
  Int128 floor = 0, ceiling = 0;
};

Between rescale(Int128 units, int digits) {
  const Int128 factor = power_of_ten(std::abs(digits));
  if (digits < 0) return {floor_divide(units, factor), -floor_divide(-units, factor)};
  const Int128 beyond = power_of_ten(max_digits), most = power_of_ten(max_digits - digits);
  const Int128 scaled = units >= most ? beyond : (units <= -most ? -beyond : units * factor);
  return {scaled, scaled};
}

Range at_most(Int128 ordinal, const Coding& coding) {
  if (ordinal < coding.first) return {1, 0};
  return {.most = coding.code(std::min(ordinal, coding.last))};
}

Range at_least(Int128 ordinal, const Coding& coding) {
  if (ordinal > coding.last) return {1, 0};
  return {.least = coding.code(std::max(ordinal, coding.first))};
}

// Strictness is settled among ordinals, so it is lost only where codes are shifted.
Range range_of(Op order, Between value, const Coding& coding) {
  if (order == Op::less) return at_most(value.ceiling - 1, coding);
  if (order == Op::less_equal) return at_most(value.floor, coding);
  return at_least(order == Op::greater ? value.floor + 1 : value.ceiling, coding);
}

// Calls use(row, between) for each row that has a value.
template <typename Use>
void for_each_value(const Column& values, const Coding& coding, const IndexReader& index, Use use) {
  const auto each = [&](auto between) {
    for (std::size_t row = 0; row < values.size; ++row) {
      if (values.state(row) == State::value) use(row, between(row));
    }
  };
  if (values.type.kind == Kind::text) {
    const TextReader texts = index.texts(coding.texts);
    const Buffer<std::uint32_t> found = recode_texts(values, [&](std::string_view text) {
      const std::size_t rank = texts.rank(text);
      return static_cast<std::uint32_t>(2 * rank + (rank < texts.size() && texts[rank] == text ? 1 : 0));
    });
    each([&](std::size_t row) { return Between{Int128{found[row] / 2} - 1 + found[row] % 2, found[row] / 2}; });
  } else if (values.type.kind == Kind::floating) {
    each([&](std::size_t row) { return Between{ordinal_of(values.reals[row]), ordinal_of(values.reals[row])}; });
  } else {
    const int digits = static_cast<int>(coding.scale) - values.type.scale;
    each([&](std::size_t row) {
      const Int128 units = values.ints[row];
      return digits == 0 ? Between{units, units} : rescale(units, digits);
    });
  }
}

}  // namespace

CodedLimits::CodedLimits(const Lookup& lookup, const IndexReader& index) {
  std::size_t probes = 0;
  for (const ProbeBatch& batch : lookup.batches) probes += batch.size;
  for (std::size_t place = 0; place < lookup.spec.ordered.size(); ++place) {
    if (std::ranges::find(lookup.limits, place, &Limit::operand) == lookup.limits.end()) continue;
    dimensions.push_back(
        {.place = place, .operand = index.operand(place), .ranges = Buffer<Range>::filled(probes, {})});
  }
  for (std::size_t i = 0; i < lookup.limits.size(); ++i) {
    const Limit& limit = lookup.limits[i];
    const auto dimension = std::ranges::find(dimensions, limit.operand, &Dimension::place);
    const Coding& coding = dimension->operand.coding;
    const bool is_order = ir::is_order(limit.op);
    if (coding.has_odd != 0 && (limit.loose || !is_order)) dimension->wanted |= zone_has_odd;
    if (coding.has_nulls != 0 && limit.op == Op::different_value) dimension->wanted |= zone_has_null;
    if (!is_order) {
      differing = dimension - dimensions.begin();
      below = Buffer<Range>::filled(probes, {});
      above = Buffer<Range>::filled(probes, {1, 0});
    }
    std::size_t first = 0;
    const auto narrow = [&](std::size_t row, Between value) {
      if (is_order) {
        const Range own = range_of(limit.op, value, coding);
        Range& range = dimension->ranges[first + row];
        range = {std::max(range.least, own.least), std::min(range.most, own.most)};
      } else {
        below[first + row] = range_of(Op::less, value, coding);
        above[first + row] = range_of(Op::greater, value, coding);
      }
    };
    for (const ProbeBatch& batch : lookup.batches) {
      for_each_value(*batch.values[i], coding, index, narrow);
      first += batch.size;
    }
  }
}

}  // namespace limno::probing
