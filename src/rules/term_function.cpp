#include "rules/term_function.h"

#include <algorithm>
#include <array>

namespace limno::ir {
namespace {

// clang-format off
constexpr auto names = std::to_array<std::string_view>({
    "term",
    "=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "+", "-",
    "in", "if", "coalesce",
    "isiri", "isblank", "isliteral", "isnumeric", "wellformed", "str", "lang", "datatype", "iri", "strdt", "strlang", "cast",
    "strlen", "substr", "ucase", "lcase", "strstarts", "strends", "contains", "strbefore", "strafter", "encode_for_uri",
    "concat", "langmatches", "regex", "replace",
    "abs", "round", "ceil", "floor",
    "year", "month", "day", "hours", "minutes", "seconds", "timezone", "tz",
    "value_key", "tuple",
    "sum", "avg", "min", "max", "sample", "group_concat",
});
// clang-format on
static_assert(names.size() == static_cast<std::size_t>(TermFunction::group_concat) + 1);

ExprPtr call_of_kind(Kind kind, TermFunction function, Exprs args, SourceRange where) {
  return make(
      {.op = Op::term, .type = {kind}, .args = std::move(args), .function = function, .where = std::move(where)});
}

}  // namespace

std::string_view name_of(TermFunction function) { return names[static_cast<std::size_t>(function)]; }

std::optional<TermFunction> term_function_named(std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<TermFunction>(found - names.begin());
}

ExprPtr term_call(TermFunction function, Exprs args, SourceRange where) {
  return call_of_kind(Kind::text, function, std::move(args), std::move(where));
}

ExprPtr term_condition(TermFunction function, Exprs args, SourceRange where) {
  return call_of_kind(Kind::boolean, function, std::move(args), std::move(where));
}

}  // namespace limno::ir
