#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rules/expr.h"

// What Op::term and Op::term_aggregate compute: SPARQL's operators, functions and aggregates.
//
// An argument is a term, or else a condition or an integer, which stands for an xsd:boolean or an xsd:integer.
// An Op::term of type text gives a term. One of type boolean gives that term's effective boolean value.
namespace limno::ir {

enum class TermFunction : std::uint8_t {
  identity,

  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  add,
  subtract,
  multiply,
  divide,
  plus,
  minus,

  in,  // the value, then the list
  choose,
  coalesce,

  is_iri,
  is_blank,
  is_literal,
  is_numeric,
  well_formed,  // false only for a literal whose text is not valid for its XSD datatype
  str,
  lang,
  datatype,
  iri,  // the text, and the base as a string
  strdt,
  strlang,
  cast,  // the value, and the datatype's IRI

  strlen,
  substr,
  ucase,
  lcase,
  strstarts,
  strends,
  contains,
  strbefore,
  strafter,
  encode_for_uri,
  concat,
  langmatches,
  regex,    // text, pattern, flags
  replace,  // text, pattern, replacement, flags

  abs,
  round,
  ceil,
  floor,

  year,
  month,
  day,
  hours,
  minutes,
  seconds,
  timezone,
  tz,

  value_key,  // of a term and KeyDigits: the same for any two terms that `=` holds for, and for few others
  tuple,      // the same exactly when all the arguments are, unbound ones included; never null

  // Aggregates. The arguments are the value, a boolean literal for DISTINCT and, for group_concat, the separator as a
  // text literal. Counts are Op::count and Op::count_distinct.
  sum,
  avg,
  min,
  max,
  sample,
  group_concat,
};

// How much of a number its value_key keeps, least first. No number with fewer digits may take part in the join.
enum class KeyDigits : std::uint8_t { of_float, of_double, all };

// As SPARQL writes it, in lower case: "<=", "strlen", "if".
std::string_view name_of(TermFunction function);
// The first of that name, so "+" is `add`.
std::optional<TermFunction> term_function_named(std::string_view name);

ExprPtr term_call(TermFunction function, Exprs args, SourceRange where = {});
ExprPtr term_condition(TermFunction function, Exprs args, SourceRange where = {});

}  // namespace limno::ir
