#include <algorithm>

#include "base/text.h"
#include "engine/expression/batch.h"
#include "engine/terms/functions.h"
#include "engine/terms/moments.h"
#include "io/rdf/iri.h"

namespace limno::terms {
namespace {

using expression::scratch_copy;
using ir::TermFunction;
using Family = XsdType::Family;

TermValue to_iri(const TermValue& value, std::string_view base) {
  if (value.sort == Sort::iri) return value;
  if (value.sort != Sort::string || !std::ranges::all_of(value.text, rdf::is_iri_byte)) return {};
  if (rdf::is_absolute_iri(value.text)) return iri_value(value.text);
  return base.empty() ? TermValue() : iri_value(scratch_copy(rdf::resolve_iri(base, value.text)));
}

// Of a number or a boolean.
TermValue cast_number(const TermValue& value, const XsdType& to) {
  const bool real = value.is_number() && !value.is_exact();
  if (to.family == Family::boolean) return boolean_or_error(effective_boolean(value));
  if (to.family == Family::float32 || to.family == Family::float64) {
    return real_value(to.family == Family::float32 ? Sort::float32 : Sort::float64,
                      value.is_number() ? value.as_double() : static_cast<double>(value.exact.units));
  }
  const auto exact = real ? decimal_of(value.real, value.sort) : value.exact;
  if (!exact) return {};
  if (to.family == Family::decimal) return exact_value(Sort::decimal, exact);
  const Int128 whole = exact->units / power_of_ten(exact->scale);
  if ((to.min && whole < *to.min) || (to.max && whole > *to.max)) return {};
  return {.sort = Sort::integer, .tag = to.iri, .exact = {whole}};
}

TermValue cast(TermValue value, const XsdType& to) {
  if (to.family == Family::string) {
    // A value that was written oddly, such as 01, is spelt afresh.
    if (value.is_number() || value.sort == Sort::boolean) value.text = {};
    return value.sort == Sort::blank ? TermValue() : string_value(value.lexical_form());
  }
  if (value.sort == Sort::string) value = typed_value(trimmed(value.text), to.iri);
  if (to.family == Family::moment) return value.sort == Sort::moment ? cast_moment(value, to) : TermValue();
  return value.is_number() || value.sort == Sort::boolean ? cast_number(value, to) : TermValue();
}

}  // namespace

TermValue term_function(TermFunction function, Values args) {
  const TermValue& value = args[0];
  switch (function) {
    case TermFunction::is_iri:
      return boolean_value(value.sort == Sort::iri);
    case TermFunction::is_blank:
      return boolean_value(value.sort == Sort::blank);
    case TermFunction::is_literal:
      return boolean_value(value.is_literal());
    case TermFunction::is_numeric:
      return boolean_value(value.has_numeric_type() && value.sort != Sort::ill_formed);
    case TermFunction::well_formed:
      return boolean_value(is_well_formed(value));
    case TermFunction::str:
      return value.sort == Sort::blank ? TermValue() : string_value(value.lexical_form());
    case TermFunction::lang:
      return value.is_literal() ? string_value(value.sort == Sort::language ? value.tag : "") : TermValue();
    case TermFunction::datatype:
      return value.is_literal() ? iri_value(value.datatype()) : TermValue();
    case TermFunction::iri:
      return to_iri(value, args[1].text);
    case TermFunction::strdt:
      return value.sort == Sort::string && args[1].sort == Sort::iri ? typed_value(value.text, args[1].text)
                                                                     : TermValue();
    case TermFunction::strlang:
      if (value.sort != Sort::string || args[1].sort != Sort::string || !is_language_tag(args[1].text)) return {};
      return {.sort = Sort::language, .text = value.text, .tag = scratch_copy(ascii_lower(args[1].text))};
    default:
      return cast(value, *xsd_type(args[1].text));
  }
}

}  // namespace limno::terms
