#include "engine/terms/term_value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "engine/expression/batch.h"
#include "engine/terms/moments.h"
#include "table/term.h"
#include "table/value.h"

namespace limno::terms {
namespace {

using expression::scratch_copy;
using Family = XsdType::Family;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Whether a number that no float can hold is too large, rather than too small.
bool is_huge(std::string_view digits, std::string_view exponent) {
  const auto point = static_cast<Int128>(std::min(digits.find('.'), digits.size()));
  const auto first = static_cast<Int128>(digits.find_first_of("123456789"));
  const auto power = read_decimal(exponent);
  return power ? point - first + power->units > 0 : !exponent.starts_with('-');
}

template <typename Real>
std::optional<double> read_real(std::string_view text) {
  const std::size_t mark = std::min(text.find('e'), text.find('E'));
  const std::string_view digits = text.substr(0, mark);
  const std::string_view exponent = mark == std::string_view::npos ? "0" : text.substr(mark + 1);
  if (!is_decimal(digits, true) || !is_decimal(exponent, false)) {
    if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
    if (text == "INF" || text == "+INF") return infinity;
    return text == "-INF" ? std::optional(-infinity) : std::nullopt;
  }
  Real real = 0;
  if (std::from_chars(text.data() + (text[0] == '+' ? 1 : 0), text.data() + text.size(), real).ec == std::errc())
    return real;
  return std::copysign(is_huge(digits, exponent) ? infinity : 0.0, text[0] == '-' ? -1.0 : 1.0);
}

Sort read_exact(TermValue& value) {
  const XsdType& type = *value.type;
  if (!is_decimal(value.text, type.family == Family::decimal)) return Sort::ill_formed;
  const auto number = read_decimal(value.text);
  if (!number) return (value.text[0] == '-' ? type.min : type.max) ? Sort::ill_formed : Sort::unknown;
  if ((type.min && number->units < *type.min) || (type.max && number->units > *type.max)) return Sort::ill_formed;
  value.exact = *number;
  return type.family == Family::decimal ? Sort::decimal : Sort::integer;
}

// Fills in the value of a literal of a known datatype.
Sort read_value(TermValue& value) {
  switch (value.type->family) {
    case Family::string:
      value.tag = {};
      return Sort::string;
    case Family::boolean:
      value.exact.units = value.text == "true" || value.text == "1" ? 1 : 0;
      return value.exact.units == 1 || value.text == "false" || value.text == "0" ? Sort::boolean : Sort::ill_formed;
    case Family::float32:
    case Family::float64: {
      const bool single = value.type->family == Family::float32;
      const auto real = single ? read_real<float>(value.text) : read_real<double>(value.text);
      if (!real) return Sort::ill_formed;
      value.real = *real;
      return single ? Sort::float32 : Sort::float64;
    }
    case Family::moment:
      return read_moment(value) ? Sort::moment : Sort::ill_formed;
    default:
      return read_exact(value);
  }
}

// The shortest digits that read back as a finite float.
std::string digits_of(double real, Sort sort, std::chars_format format) {
  std::array<char, 400> digits;
  char* const end = digits.data() + digits.size();
  return {digits.data(), sort == Sort::float32 ? std::to_chars(digits.data(), end, static_cast<float>(real), format).ptr
                                               : std::to_chars(digits.data(), end, real, format).ptr};
}

std::string spell_real(double real, Sort sort) {
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real < 0 ? "-INF" : "INF";
  const bool plain = real == 0 || (std::abs(real) >= 1e-7 && std::abs(real) < 1e16);
  return digits_of(real, sort, plain ? std::chars_format::fixed : std::chars_format::scientific);
}

}  // namespace

bool TermValue::has_numeric_type() const {
  return is_number() || (type != nullptr && type->family >= Family::integer && type->family <= Family::float64);
}

double TermValue::as_double() const { return is_exact() ? to_double(exact.units, exact.scale) : real; }

std::string_view TermValue::lexical_form() const {
  if (!text.empty()) return text;
  if (sort == Sort::boolean) return exact.units != 0 ? "true" : "false";
  if (!is_number()) return text;
  if (!is_exact()) return scratch_copy(spell_real(real, sort));
  std::string digits;
  append_decimal(digits, exact);
  return scratch_copy(digits);
}

std::string_view TermValue::datatype() const {
  if (sort == Sort::language) return "http://www.w3.org/1999/02/22-rdf-syntax-ns#langString";
  if (!tag.empty()) return tag;
  switch (sort) {
    case Sort::integer:
      return "http://www.w3.org/2001/XMLSchema#integer";
    case Sort::decimal:
      return "http://www.w3.org/2001/XMLSchema#decimal";
    case Sort::float32:
      return "http://www.w3.org/2001/XMLSchema#float";
    case Sort::float64:
      return "http://www.w3.org/2001/XMLSchema#double";
    case Sort::boolean:
      return "http://www.w3.org/2001/XMLSchema#boolean";
    default:
      return "http://www.w3.org/2001/XMLSchema#string";
  }
}

TermValue typed_value(std::string_view text, std::string_view datatype) {
  TermValue value{.sort = Sort::unknown, .type = xsd_type(datatype), .text = text, .tag = datatype};
  if (value.type != nullptr) value.sort = read_value(value);
  return value;
}

TermValue read_term(std::string_view spelling) {
  const Term term = split_term(spelling);
  if (term.kind != TermKind::literal)
    return {.sort = term.kind == TermKind::iri ? Sort::iri : Sort::blank, .text = term.body};
  std::string unescaped;
  std::string_view text = term.text(unescaped);
  if (!unescaped.empty()) text = scratch_copy(text);
  if (!term.datatype.empty()) return typed_value(text, term.datatype);
  return {.sort = term.language.empty() ? Sort::string : Sort::language, .text = text, .tag = term.language};
}

void append_term(std::string& out, const TermValue& value) {
  if (value.sort == Sort::iri) {
    append_iri(out, value.text);
  } else if (value.sort == Sort::blank) {
    out.append("_:").append(value.text);
  } else if (value.is_string()) {
    append_literal(out, value.text, {}, value.tag);
  } else {
    append_literal(out, value.lexical_form(), value.datatype());
  }
}

std::string_view scratch_spelling(const TermValue& value) {
  thread_local std::string spelling;
  spelling.clear();
  append_term(spelling, value);
  return scratch_copy(spelling);
}

std::optional<bool> effective_boolean(const TermValue& value) {
  if (value.sort == Sort::boolean || value.is_exact()) return value.exact.units != 0;
  if (value.is_number()) return value.real != 0 && !std::isnan(value.real);
  if (value.is_string()) return !value.text.empty();
  if (value.has_numeric_type()) return value.sort == Sort::unknown;
  if (value.type != nullptr && value.type->family == Family::boolean) return false;
  return std::nullopt;
}

std::optional<Decimal> decimal_of(double real, Sort sort) {
  if (!std::isfinite(real)) return std::nullopt;
  return read_decimal(digits_of(real, sort, std::chars_format::fixed));
}

}  // namespace limno::terms
