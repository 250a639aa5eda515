#pragma once

#include <compare>
#include <optional>
#include <span>

#include "base/diagnostic.h"
#include "engine/terms/term_value.h"
#include "rules/term_function.h"

namespace re2 {
class RE2;
}

// SPARQL's operators and functions, on values. An argument of the wrong kind gives an error, or nothing.
namespace limno::terms {

using Values = std::span<const TermValue>;

// comparison.cpp. `function` is one of = != < <= > >=.
std::optional<bool> compare(ir::TermFunction function, const TermValue& a, const TermValue& b);
// The total order of ORDER BY.
std::weak_ordering order_of(const TermValue& a, const TermValue& b);
TermValue value_key(const TermValue& value, ir::KeyDigits digits);

// numbers.cpp
TermValue arithmetic(ir::TermFunction function, const TermValue& a, const TermValue& b);
// A sign, ABS, ROUND, CEIL or FLOOR.
TermValue number_function(ir::TermFunction function, const TermValue& number);
// A number as a float of this sort.
double promoted(const TermValue& number, Sort sort);

// strings.cpp: from STRLEN to LANGMATCHES, with any number of arguments.
TermValue string_function(ir::TermFunction function, Values args, const SourceRange& where);
TermValue regex_matches(const TermValue& text, const re2::RE2& regex);
// With `verbatim`, $ and \ in the replacement stand for themselves.
TermValue regex_replace(const TermValue& text, const re2::RE2& regex, const TermValue& replacement, bool verbatim,
                        const SourceRange& where);

// conversions.cpp: from isIRI to the casts. No argument is an error.
TermValue term_function(ir::TermFunction function, Values args);

// well_formed.cpp
bool is_well_formed(const TermValue& value);
bool is_language_tag(std::string_view text);

}  // namespace limno::terms
