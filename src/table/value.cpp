#include "table/value.h"

#include <fmt/format.h>

#include <charconv>
#include <iterator>

#include "table/calendar.h"

namespace limno {
namespace {

void append_decimal(std::string& out, Int128 units, int scale) {
  if (units < 0) out += '-';
  const UInt128 magnitude = units < 0 ? -static_cast<UInt128>(units) : static_cast<UInt128>(units);
  if (magnitude <= UINT64_MAX) {
    fmt::format_to(std::back_inserter(out), "{:0{}}", static_cast<std::uint64_t>(magnitude), scale + 1);
  } else {
    fmt::format_to(std::back_inserter(out), "{:0{}}", magnitude, scale + 1);
  }
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

void drop_trailing_zeros(std::string& out) {
  while (out.back() == '0') out.pop_back();
  if (out.back() == '.') out.pop_back();
}

void append_date(std::string& out, Int128 days) {
  const CivilDate date = to_civil(static_cast<std::int64_t>(days));
  if (date.year < 0 || date.year > 9999) {
    fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", date.year, date.month, date.day);
    return;
  }
  const auto digit = [](auto number) { return static_cast<char>('0' + number % 10); };
  out.append({digit(date.year / 1000), digit(date.year / 100), digit(date.year / 10), digit(date.year), '-',
              digit(date.month / 10), digit(date.month), '-', digit(date.day / 10), digit(date.day)});
}

void append_time(std::string& out, Int128 units, int scale) {
  const Int128 second = power_of_ten(scale);
  const auto seconds = static_cast<std::int64_t>(units / second);
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (units % second == 0) return;
  fmt::format_to(std::back_inserter(out), ".{:0{}}", units % second, scale);
  drop_trailing_zeros(out);
}

}  // namespace

void append_exact(std::string& out, Type type, Int128 units) {
  switch (type.kind) {
    case Kind::boolean:
      out += units != 0 ? "true" : "false";
      break;
    case Kind::date:
      append_date(out, units);
      break;
    case Kind::time:
      append_time(out, units, type.scale);
      break;
    case Kind::timestamp: {
      const Int128 day = seconds_per_day * power_of_ten(type.scale);
      const Int128 days = floor_divide(units, day);
      append_date(out, days);
      out += ' ';
      append_time(out, units - days * day, type.scale);
      break;
    }
    case Kind::duration:
      append_decimal(out, units, type.scale);
      if (type.scale > 0) drop_trailing_zeros(out);
      out += " seconds";
      break;
    default:
      append_decimal(out, units, type.scale);
  }
}

void append_float(std::string& out, double real) { fmt::format_to(std::back_inserter(out), "{}", real); }

std::string to_text(const Value& value) {
  if (value.state != State::value || value.type.kind == Kind::text) return value.text;
  std::string out;
  if (value.type.kind == Kind::floating) {
    append_float(out, value.real);
  } else {
    append_exact(out, value.type, value.units);
  }
  return out;
}

double to_double(Int128 units, int scale) {
  if (scale == 0) return static_cast<double>(units);
  // One division rounds correctly when both operands are exact floats.
  constexpr Int128 exact_limit = Int128{1} << 53U;
  if (units > -exact_limit && units < exact_limit && scale <= 22) {
    return static_cast<double>(static_cast<std::int64_t>(units)) / static_cast<double>(power_of_ten(scale));
  }
  const std::string digits = fmt::format("{}e-{}", units, scale);
  double real = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), real);
  return real;
}

}  // namespace limno
