#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/integers.h"

// xsd:decimal and xsd:integer. A number has at most 38 digits. A result that needs more loses digits after the point,
// and is nothing if its whole part does not fit.
namespace limno::terms {

struct Decimal {
  Int128 units = 0;  // of 10^-scale
  int scale = 0;

  Decimal operator-() const { return {-units, scale}; }
  std::weak_ordering operator<=>(const Decimal& other) const;
  bool operator==(const Decimal& other) const { return std::is_eq(*this <=> other); }
};

// Such as -1.5, 1. or .5. With no `point`, only an integer.
bool is_decimal(std::string_view text, bool point);
// Of a text that is_decimal.
std::optional<Decimal> read_decimal(std::string_view text);
// With no needless zero or point.
void append_decimal(std::string& out, Decimal number);

std::optional<Decimal> sum(Decimal a, Decimal b);
std::optional<Decimal> product(Decimal a, Decimal b);
// Cut off 18 digits after the point, or as many as `a` has if that is more.
std::optional<Decimal> quotient(Decimal a, Decimal b);

}  // namespace limno::terms
