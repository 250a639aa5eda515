#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/expression/batch.h"
#include "engine/terms/functions.h"
#include "engine/terms/moments.h"

namespace limno::terms {
namespace {

using ir::TermFunction;

bool are_comparable(const TermValue& a, const TermValue& b) {
  if (a.is_number()) return b.is_number();
  if (a.sort != b.sort) return false;
  return a.sort == Sort::string || a.sort == Sort::boolean || (a.sort == Sort::moment && are_alike(*a.type, *b.type));
}

// Of two that are_comparable.
std::optional<std::partial_ordering> compare_values(const TermValue& a, const TermValue& b) {
  if (a.sort == Sort::string) return a.text <=> b.text;
  if (a.sort == Sort::moment) return compare_moments(a, b);
  const Sort wider = std::max(a.sort, b.sort);
  if (wider == Sort::float32 || wider == Sort::float64) return promoted(a, wider) <=> promoted(b, wider);
  return a.exact <=> b.exact;
}

// Of two that are not. A literal whose value is not known might equal any other that has no language.
std::optional<bool> are_equal(const TermValue& a, const TermValue& b) {
  if (a.is_error() || b.is_error()) return std::nullopt;
  if (a.sort == b.sort && a.text == b.text && a.tag == b.tag) return true;
  const auto could_equal = [](const TermValue& value) { return value.is_literal() && value.sort != Sort::language; };
  if (std::max(a.sort, b.sort) >= Sort::unknown && could_equal(a) && could_equal(b)) return std::nullopt;
  return false;
}

// Promotion is not transitive, so it cannot sort. Numbers that are one double are told apart by their digits.
std::weak_ordering order_numbers(const TermValue& a, const TermValue& b) {
  if (a.is_exact() && b.is_exact()) return a.exact <=> b.exact;
  const double left = a.as_double();
  const double right = b.as_double();
  if (std::isnan(left) || std::isnan(right)) return std::isnan(right) <=> std::isnan(left);
  if (left != right) return left < right ? std::weak_ordering::less : std::weak_ordering::greater;
  if (!a.is_exact() && !b.is_exact()) return std::weak_ordering::equivalent;
  const auto digits = [](const TermValue& number) {
    return number.is_exact() ? number.exact : decimal_of(number.real, Sort::float64);
  };
  return digits(a) <=> digits(b);
}

// The sorts that ORDER BY mingles are one.
Sort shelf_of(const TermValue& value) {
  if (value.is_number()) return Sort::integer;
  return value.is_string() ? Sort::string : std::min(value.sort, Sort::unknown);
}

TermValue key_named(char kind, Decimal number) {
  std::string label(1, kind);
  append_decimal(label, number);
  return {.sort = Sort::blank, .text = expression::scratch_copy(label)};
}

}  // namespace

std::optional<bool> compare(TermFunction function, const TermValue& a, const TermValue& b) {
  if (!are_comparable(a, b)) {
    if (function != TermFunction::equal && function != TermFunction::not_equal) return std::nullopt;
    const auto equal = are_equal(a, b);
    return equal ? std::optional(*equal == (function == TermFunction::equal)) : std::nullopt;
  }
  const auto order = compare_values(a, b);
  if (!order) return std::nullopt;
  switch (function) {
    case TermFunction::equal:
      return std::is_eq(*order);
    case TermFunction::not_equal:
      return std::is_neq(*order);
    case TermFunction::less:
      return std::is_lt(*order);
    case TermFunction::less_equal:
      return std::is_lteq(*order);
    case TermFunction::greater:
      return std::is_gt(*order);
    default:
      return std::is_gteq(*order);
  }
}

std::weak_ordering order_of(const TermValue& a, const TermValue& b) {
  if (shelf_of(a) != shelf_of(b)) return shelf_of(a) <=> shelf_of(b);
  if (a.is_number()) return order_numbers(a, b);
  if (a.sort == Sort::boolean) return a.exact <=> b.exact;
  if (a.sort == Sort::moment) return instant_of(a) <=> instant_of(b);
  const auto by_text = a.text <=> b.text;
  return std::is_eq(by_text) ? a.tag <=> b.tag : by_text;
}

TermValue value_key(const TermValue& value, ir::KeyDigits digits) {
  if (value.is_exact() && digits == ir::KeyDigits::all) return key_named('n', value.exact);
  if (value.is_number()) {
    const double real = promoted(value, digits == ir::KeyDigits::of_float ? Sort::float32 : Sort::float64);
    return key_named('n', {std::bit_cast<std::uint64_t>(real + 0.0)});  // adding zero makes -0 into 0
  }
  if (value.sort == Sort::moment) return key_named('m', instant_of(value));
  return value.sort == Sort::boolean ? key_named('b', value.exact) : value;
}

}  // namespace limno::terms
