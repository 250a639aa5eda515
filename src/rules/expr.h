#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "table/schema.h"
#include "table/value.h"

// Typed expressions. The binder has settled every name and coercion, so an evaluator guesses nothing.
//
// A result is a value, null, a misfit or spoilt (table/value.h). Unless an operator says otherwise, a null argument
// makes the result null, and failing that a misfit or spoilt argument makes it spoilt. For a condition, null and spoilt
// are both SQL's unknown. An exact result of more than 38 digits is spoilt, and so is a float that is not a number.
namespace limno::ir {

using VarId = std::uint32_t;       // unique within a rule or view, subqueries included
using RelationId = std::uint32_t;  // an index in Program::relations

enum class Op : std::uint8_t {
  literal,  // `value`
  column,   // `column` of `var`
  written,  // that cell as it was written, as text; a null stays null, and a misfit is ordinary text
  reread,   // that cell through Column::reread
  row,      // the row that `var` takes, as an integer

  // Both sides are text, both floats, or both exact (any scales; the binder has made the units agree).
  // For equal and not_equal a misfit equals only a misfit, or a literal, of the same spelling.
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  same_value,  // `is not distinct from`: as equal, but a null equals a null and differs from all else
  different_value,
  in,  // the first argument equals one of the others, which are literals and not null

  all,  // `and`, of any number: false if one is, else spoilt if one is, else null if one is, else true
  any,  // `or`, likewise with true
  negation,

  // These give true or false whatever the argument is.
  is_null,
  is_not_true,
  is_false_or_spoilt,  // how the consequence of a one-variable rule fails
  // Whether the cell is a value of kind `tested`, or its spelling reads as one. Null for a null.
  is_type,

  // Both sides are floats or both exact. Exact sums work on units at the result's scale, whatever the kinds are, so
  // date + integer is a date and timestamp - timestamp a duration. An exact product has the sum of the scales.
  add,
  subtract,
  multiply,
  divide,  // floats; null for a zero divisor
  modulo,  // takes the sign of the dividend; null for a zero divisor
  minus,
  abs,
  round,  // half away from zero, to the digits in the second argument, an integer literal
  floor,
  ceil,
  least,  // of any number, all of the result's type; nulls are passed over
  greatest,

  coalesce,  // the first that is not null; all are of the result's type
  choose,    // `case`: condition, result, condition, result, …, otherwise. An unknown condition is passed over.
  // To the result's type, rounding half away from zero; to text in the canonical spelling. Text is read by
  // parse_value, and becomes a misfit of that spelling when it cannot be. A misfit stays that misfit.
  cast,

  // Positions and lengths count code points, from 1.
  concat,
  like,     // % and _, with no escape character
  matches,  // RE2, on the whole text; the pattern is a literal
  length,
  lower,
  upper,
  trim,     // spaces
  substr,   // text, start[, length], as in PostgreSQL; a negative length gives null
  replace,  // text, from, to
  lpad,     // text, length, fill, as in PostgreSQL
  soundex,  // null for a text with no letter from A to Z
  extract,  // the first group (with none, all) of the first match of a literal pattern; null if there is no match

  // Of a date or a timestamp.
  year,
  month,
  day,
  add_months,  // the day is cut to the month's last

  similarity,  // the score that `match` gives two records (rules/match_call.h)

  // `function` (rules/term_function.h) of RDF terms, which are text in their spelling (table/term.h). Unbound is null,
  // and so is an error.
  term,

  // Over the answers of `query`, which may name outer variables. Aggregates take their value from the one argument and
  // pass over nulls; all but the counts pass over misfits too. With no argument, count counts answers.
  exists,
  count,
  count_distinct,
  sum,  // 0 over nothing; the others that follow are null
  min,
  max,
  avg,
  median,  // a float, like avg and stddev
  stddev,
  term_aggregate,  // `function`, over a group of a view
};

enum class TermFunction : std::uint8_t;

struct Expr;
struct MatchCall;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

struct Atom {
  VarId var = 0;
  RelationId relation = 0;
  std::string name;  // of the variable
};

// A conjunctive query. Its answers are the assignments of rows to atoms that make every condition true.
struct Query {
  std::vector<Atom> atoms;
  Exprs conditions;
};

struct Expr {
  Op op = Op::literal;
  Type type;
  Exprs args;
  VarId var = 0;
  ColumnId column = 0;
  Value value;
  Kind tested = Kind::text;
  TermFunction function{};
  std::shared_ptr<const Query> query;  // null for an aggregate in a view's select list, which is over the group
  std::shared_ptr<const MatchCall> match;
  SourceRange where;
};

constexpr bool reads_cell(Op op) { return op == Op::column || op == Op::written || op == Op::reread; }
constexpr bool reads_variable(Op op) { return reads_cell(op) || op == Op::row; }
constexpr bool is_order(Op op) { return op >= Op::less && op <= Op::greater_equal; }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::different_value; }
constexpr bool is_aggregate(Op op) { return op >= Op::count; }

// The comparison that holds with its sides swapped, and the one that is true where this one is false.
Op mirrored(Op comparison);
Op negated(Op comparison);

ExprPtr make(Expr expr);
ExprPtr literal(Value value);
ExprPtr column(VarId var, ColumnId column, Type type);
ExprPtr row(VarId var);
ExprPtr call(Op op, Type type, Exprs args);
ExprPtr condition(Op op, Exprs args);

// Visits `expr` and all below it, parents first, the conditions of subqueries included.
void walk(const Expr& expr, const std::function<void(const Expr&)>& visit);

// A copy in which each node that `replace` answers for, outermost first and subqueries included, is that answer.
ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

// The variables that `expr` reads and none of its subqueries binds, in rising order.
std::vector<VarId> free_variables(const Expr& expr);
// Whether it holds a subquery, or a similarity that is not ready. Those are worked out for many items at once, after
// the plain conditions.
bool is_deferred(const Expr& expr);

// Equal for two expressions exactly when they are built alike. `name` stands for each variable; by default its id.
std::string fingerprint(const Expr& expr, const std::function<std::string(VarId)>& name = {});

}  // namespace limno::ir
