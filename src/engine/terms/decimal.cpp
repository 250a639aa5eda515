#include "engine/terms/decimal.h"

#include <algorithm>

#include "engine/expression/exact.h"
#include "table/type.h"
#include "table/value.h"

namespace limno::terms {
namespace {

using namespace expression;

constexpr int quotient_scale = 18;
constexpr Int128 full = largest_exact / 10;  // above it, another digit does not fit

Decimal without_last_digit(Decimal number) { return {number.units / 10, number.scale - 1}; }

Decimal shortest(Decimal number) {
  while (number.scale > 0 && number.units % 10 == 0) number = without_last_digit(number);
  return number;
}

UInt128 magnitude(Int128 value) { return static_cast<UInt128>(value < 0 ? -value : value); }

// The next digit of a long division. Ten times the rest may not fit in 128 bits, so it is added up.
int next_digit(UInt128& rest, UInt128 divisor) {
  int digit = 0;
  UInt128 tenfold = 0;
  for (int i = 0; i < 10; ++i) {
    tenfold += rest;
    if (tenfold < divisor) continue;
    tenfold -= divisor;
    ++digit;
  }
  rest = tenfold;
  return digit;
}

}  // namespace

std::weak_ordering Decimal::operator<=>(const Decimal& other) const {
  if (scale == other.scale) return units <=> other.units;
  if (scale < other.scale) return compare_scaled(units, power_of_ten(other.scale - scale), other.units) <=> 0;
  return 0 <=> compare_scaled(other.units, power_of_ten(scale - other.scale), units);
}

bool is_decimal(std::string_view text, bool point) {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  bool digits = false;
  for (const char c : text) {
    if (c >= '0' && c <= '9') {
      digits = true;
    } else if (c == '.' && point) {
      point = false;
    } else {
      return false;
    }
  }
  return digits;
}

std::optional<Decimal> read_decimal(std::string_view text) {
  Decimal number;
  bool fraction = false;
  for (const char c : text) {
    if (c < '0') {
      fraction = c == '.';
    } else if (number.units > full || number.scale == max_digits) {
      if (!fraction) return std::nullopt;
      break;
    } else {
      number = {number.units * 10 + (c - '0'), number.scale + (fraction ? 1 : 0)};
    }
  }
  return text.starts_with('-') ? -number : number;
}

void append_decimal(std::string& out, Decimal number) {
  number = shortest(number);
  append_exact(out, {number.scale == 0 ? Kind::integer : Kind::decimal, static_cast<std::uint8_t>(number.scale)},
               number.units);
}

std::optional<Decimal> sum(Decimal a, Decimal b) {
  if (a.scale > b.scale) std::swap(a, b);
  while (true) {
    if (const auto units = scaled_sum(a.units, power_of_ten(b.scale - a.scale), b.units))
      return Decimal{*units, b.scale};
    if (b.scale == 0) return std::nullopt;
    if (a.scale == b.scale) a = without_last_digit(a);
    b = without_last_digit(b);
  }
}

std::optional<Decimal> product(Decimal a, Decimal b) {
  while (true) {
    if (const auto units = checked_product(a.units, b.units)) {
      Decimal result{*units, a.scale + b.scale};
      while (result.scale > max_digits) result = without_last_digit(result);
      return result;
    }
    if (a.scale == 0 && b.scale == 0) return std::nullopt;
    // A trailing zero costs nothing to drop. Otherwise the factor with more digits misses one least.
    const bool spare_a = a.scale > 0 && a.units % 10 == 0;
    const bool spare_b = b.scale > 0 && b.units % 10 == 0;
    const bool longer_a = a.scale > 0 && (b.scale == 0 || magnitude(a.units) >= magnitude(b.units));
    Decimal& shortened = spare_a || (!spare_b && longer_a) ? a : b;
    shortened = without_last_digit(shortened);
  }
}

std::optional<Decimal> quotient(Decimal a, Decimal b) {
  if (b.units == 0) return std::nullopt;
  const int scale = std::max(quotient_scale, shortest(a).scale);
  if (const int digits = scale - a.scale + b.scale; digits >= 0 && digits <= max_digits) {
    if (const auto units = checked_product(a.units, power_of_ten(digits))) return Decimal{*units / b.units, scale};
  }
  const UInt128 divisor = magnitude(b.units);
  UInt128 rest = magnitude(a.units) % divisor;
  Decimal result{static_cast<Int128>(magnitude(a.units) / divisor), a.scale - b.scale};
  while (result.scale < scale && result.units <= full) {
    result = {result.units * 10 + next_digit(rest, divisor), result.scale + 1};
  }
  if (result.scale < 0) return std::nullopt;
  return (a.units < 0) == (b.units < 0) ? result : -result;
}

}  // namespace limno::terms
