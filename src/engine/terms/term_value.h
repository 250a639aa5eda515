#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/terms/decimal.h"
#include "rules/xsd_type.h"

// A term with its value worked out, which is what the functions of one expression pass to each other. Its texts lie in
// the spelling that it was read from, or in scratch space (engine/expression/batch.h).
namespace limno::terms {

// Numbers are in the order of their promotion.
enum class Sort : std::uint8_t {
  error,  // or unbound
  blank,
  iri,
  integer,
  decimal,
  float32,
  float64,
  moment,
  boolean,
  string,
  language,
  unknown,  // a literal whose value is not known: of another datatype, or a number of too many digits
  ill_formed,
};

struct TermValue {
  Sort sort = Sort::error;
  std::optional<std::int16_t> zone;  // of a moment, in minutes east
  const XsdType* type = nullptr;     // of a literal that was written with such a datatype
  std::string_view text;             // with no escapes; empty for a number or boolean that was computed
  std::string_view tag;              // the language, or the datatype that a literal was written with
  Decimal exact;                     // an integer, a decimal, a boolean, or the seconds of a moment in its own zone
  double real = 0;

  bool is_error() const { return sort == Sort::error; }
  bool is_literal() const { return sort >= Sort::integer; }
  bool is_number() const { return sort >= Sort::integer && sort <= Sort::float64; }
  bool is_exact() const { return sort == Sort::integer || sort == Sort::decimal; }
  bool is_string() const { return sort == Sort::string || sort == Sort::language; }
  // Whatever its text is.
  bool has_numeric_type() const;

  // Of a number.
  double as_double() const;
  // These spell what was computed.
  std::string_view lexical_form() const;
  std::string_view datatype() const;  // of a literal
};

inline TermValue boolean_value(bool truth) { return {.sort = Sort::boolean, .exact = {truth ? 1 : 0}}; }
inline TermValue integer_value(Int128 number) { return {.sort = Sort::integer, .exact = {number}}; }
inline TermValue string_value(std::string_view text) { return {.sort = Sort::string, .text = text}; }
inline TermValue iri_value(std::string_view iri) { return {.sort = Sort::iri, .text = iri}; }
inline TermValue boolean_or_error(std::optional<bool> truth) { return truth ? boolean_value(*truth) : TermValue(); }
inline TermValue exact_value(Sort sort, std::optional<Decimal> number) {
  return number ? TermValue{.sort = sort, .exact = *number} : TermValue();
}
inline TermValue real_value(Sort sort, double real) {
  return {.sort = sort, .real = sort == Sort::float32 ? static_cast<float>(real) : real};
}

TermValue read_term(std::string_view spelling);
TermValue typed_value(std::string_view text, std::string_view datatype);
// Of anything but an error.
void append_term(std::string& out, const TermValue& value);
std::string_view scratch_spelling(const TermValue& value);

std::optional<bool> effective_boolean(const TermValue& value);

// A finite float as the shortest decimal that reads back as it.
std::optional<Decimal> decimal_of(double real, Sort sort);

}  // namespace limno::terms
