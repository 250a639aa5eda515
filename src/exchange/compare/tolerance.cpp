#include "exchange/compare/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace limno::warehouse {
namespace {

constexpr unsigned seconds_a_day = 86'400;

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
    gap.multiply(seconds_a_day);
  }
  return gap.overflowed || allowed.overflowed ? gap.rough <= allowed.rough : gap.exact <= allowed.exact;
}

}  // namespace

bool within_tolerance(const Value& expected, const Value& actual, const ir::Tolerance& tolerance) {
  if (expected.state != State::value || actual.state != State::value || expected.type.kind == Kind::text) return false;
  if (expected.type.kind == Kind::floating || tolerance.amount.type.kind == Kind::floating)
    return floats_within(as_float(expected), as_float(actual), tolerance);
  return exact_within(expected, actual, tolerance);
}

}  // namespace limno::warehouse
