#include <algorithm>
#include <cmath>

#include "engine/expression/exact.h"
#include "engine/terms/functions.h"

namespace limno::terms {
namespace {

using expression::divide_rounding;
using expression::Rounding;
using ir::TermFunction;

// ROUND takes halves up, for negative numbers too.
Decimal exact_function(TermFunction function, Decimal number) {
  if (function == TermFunction::plus) return number;
  if (function == TermFunction::minus) return -number;
  if (function == TermFunction::abs) return number.units < 0 ? -number : number;
  const Int128 one = power_of_ten(number.scale);
  const Int128 units = number.units + (function == TermFunction::round ? one / 2 : 0);
  return {divide_rounding(units, one, function == TermFunction::ceil ? Rounding::up : Rounding::down)};
}

double real_function(TermFunction function, double real) {
  switch (function) {
    case TermFunction::minus:
      return -real;
    case TermFunction::abs:
      return std::abs(real);
    case TermFunction::round:
      return std::copysign(real - std::floor(real) >= 0.5 ? std::ceil(real) : std::floor(real), real);
    case TermFunction::ceil:
      return std::ceil(real);
    case TermFunction::floor:
      return std::floor(real);
    default:
      return real;
  }
}

}  // namespace

double promoted(const TermValue& number, Sort sort) { return real_value(sort, number.as_double()).real; }

TermValue arithmetic(TermFunction function, const TermValue& a, const TermValue& b) {
  if (!a.is_number() || !b.is_number()) return {};
  const Sort sort = std::max(a.sort, b.sort);
  if (sort <= Sort::decimal) {
    if (function == TermFunction::divide) return exact_value(Sort::decimal, quotient(a.exact, b.exact));
    if (function == TermFunction::multiply) return exact_value(sort, product(a.exact, b.exact));
    return exact_value(sort, sum(a.exact, function == TermFunction::add ? b.exact : -b.exact));
  }
  const double left = promoted(a, sort);
  const double right = promoted(b, sort);
  if (function == TermFunction::divide) return real_value(sort, left / right);
  if (function == TermFunction::multiply) return real_value(sort, left * right);
  return real_value(sort, function == TermFunction::add ? left + right : left - right);
}

TermValue number_function(TermFunction function, const TermValue& number) {
  if (number.is_exact()) return exact_value(number.sort, exact_function(function, number.exact));
  return number.is_number() ? real_value(number.sort, real_function(function, number.real)) : TermValue();
}

}  // namespace limno::terms
