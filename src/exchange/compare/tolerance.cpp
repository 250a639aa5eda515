#include "exchange/compare/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "table/calendar.h"

namespace limno::warehouse {
namespace {

double as_float(const Value& value) {
  return value.type.kind == Kind::floating ? value.real : to_double(value.units, value.type.scale);
}

bool floats_within(double expected, double actual, const ir::Tolerance& tolerance) {
  if (!std::isfinite(expected) || !std::isfinite(actual)) return false;
  const double allowed = as_float(tolerance.amount) * (tolerance.percent ? std::abs(expected) / 100 : 1);
  // As floats, 1.01 and 1.00 lie a little more than 0.01 apart.
  const double rounding = std::numeric_limits<double>::epsilon() * std::max(std::abs(expected), std::abs(actual));
  return std::abs(expected - actual) <= allowed + rounding;
}

// A product that is exact while it fits, and near enough when it does not.
struct Product {
  UInt128 exact = 1;
  long double rough = 1;
  bool overflowed = false;

  void multiply(UInt128 factor) {
    overflowed |= __builtin_mul_overflow(exact, factor, &exact);
    rough *= static_cast<long double>(factor);
  }
};

bool exact_within(const Value& expected, const Value& actual, const ir::Tolerance& tolerance) {
  const auto [low, high] = std::minmax(expected.units, actual.units);
  Product gap, allowed;
  gap.multiply(static_cast<UInt128>(high) - static_cast<UInt128>(low));
  allowed.multiply(tolerance.amount.units);
  const int finer = tolerance.amount.type.scale - (tolerance.percent ? 0 : expected.type.scale);
  (finer > 0 ? gap : allowed).multiply(power_of_ten(std::abs(finer)));
  if (tolerance.percent) {
    gap.multiply(100);
    allowed.multiply(expected.units < 0 ? -expected.units : expected.units);
  } else if (expected.type.kind == Kind::date) {
    gap.multiply(seconds_per_day);
  }
  return gap.overflowed || allowed.overflowed ? gap.rough <= allowed.rough : gap.exact <= allowed.exact;
}

constexpr double nowhere = std::numeric_limits<double>::infinity();  // the place of what is near nothing

double place_of(const Value& value) {
  if (value.state != State::value || value.type.kind == Kind::text) return nowhere;
  const double place = as_float(value) * (value.type.kind == Kind::date ? seconds_per_day : 1);
  return std::isfinite(place) ? place : nowhere;
}

// It errs on the wide side, by more than places are rounded.
std::pair<double, double> places_near(double place, const ir::Tolerance& tolerance) {
  if (place == nowhere) return {nowhere, nowhere};
  constexpr double slack = 16 * std::numeric_limits<double>::epsilon();
  const double allowed = as_float(tolerance.amount) * (tolerance.percent ? std::abs(place) / 100 : 1);
  const double reach = allowed + slack * allowed + slack * std::abs(place);
  return {place - reach, place + reach};
}

}  // namespace

bool within_tolerance(const Value& expected, const Value& actual, const ir::Tolerance& tolerance) {
  if (expected.state != State::value || actual.state != State::value || expected.type.kind == Kind::text) return false;
  if (expected.type.kind == Kind::floating || tolerance.amount.type.kind == Kind::floating)
    return floats_within(as_float(expected), as_float(actual), tolerance);
  return exact_within(expected, actual, tolerance);
}

std::span<const RowId> NearRows::find(ir::TargetId target, std::span<const Term> pattern, ColumnId column,
                                      Term expected) {
  const Facts& facts = real_.targets[target];
  const Type type = mapping_.program.relations[mapping_.targets[target].relation].schema[column].type;
  std::tuple key(target, column, bound_columns(pattern));
  auto index = indexes_.find(key);
  if (index == indexes_.end()) index = indexes_.emplace(key, Index{{facts, std::get<2>(key), context_}}).first;
  const std::span<const RowId> alike = index->second.alike.find_like(pattern);
  if (alike.empty()) return alike;

  auto& [places, rows] = index->second.groups[alike.front()];
  if (rows.empty()) {
    struct Placed {
      double place;
      RowId row;
    };
    Buffer<Placed> placed;
    for (const RowId row : alike) {
      context_.check_cancelled();
      placed.push_back({place_of(constants_.decode(facts.columns[column][row], type)), row});
    }
    std::ranges::stable_sort(placed, {}, &Placed::place);
    for (const Placed& one : placed) {
      places.push_back(one.place);
      rows.push_back(one.row);
    }
  }
  const auto [low, high] =
      places_near(place_of(constants_.decode(expected, type)), *mapping_.targets[target].columns[column].tolerance);
  return {rows.data() + (std::ranges::lower_bound(places, low) - places.begin()),
          rows.data() + (std::ranges::upper_bound(places, high) - places.begin())};
}

}  // namespace limno::warehouse
