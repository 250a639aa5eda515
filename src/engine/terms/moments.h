#pragma once

#include <compare>
#include <optional>

#include "engine/terms/term_value.h"
#include "rules/term_function.h"

// xsd:dateTime, and the datatypes that have only some of its parts.
namespace limno::terms {

// Sets `exact` and `zone` from `text` and `type`, unless the text is not valid.
bool read_moment(TermValue& value);

// Whether they have the same parts, and so can be compared.
bool are_alike(const XsdType& a, const XsdType& b);
// Seconds since 1970 in UTC, which a moment with no zone is taken to be in.
Decimal instant_of(const TermValue& moment);
// Nothing when only one has a zone, and the other's could change the answer.
std::optional<std::weak_ordering> compare_moments(const TermValue& a, const TermValue& b);

// YEAR to TZ, of any term.
TermValue moment_part(ir::TermFunction function, const TermValue& moment);
TermValue cast_moment(const TermValue& moment, const XsdType& to);

}  // namespace limno::terms
