#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rules/binder/operators.h"
#include "rules/vocabulary.h"
#include "table/calendar.h"
#include "table/verify.h"

namespace limno::binder {
namespace {

using ir::Op;

// The operations on dates, times and durations, once a date that meets any of them but a date has become a timestamp.
struct Signature {
  Op op;
  Kind left, right, result;
};

constexpr auto signatures = std::to_array<Signature>({
    {Op::add, Kind::date, Kind::integer, Kind::date},
    {Op::add, Kind::timestamp, Kind::duration, Kind::timestamp},
    {Op::add, Kind::time, Kind::duration, Kind::time},
    {Op::add, Kind::timestamp, Kind::time, Kind::timestamp},
    {Op::add, Kind::duration, Kind::duration, Kind::duration},
    {Op::subtract, Kind::date, Kind::date, Kind::integer},
    {Op::subtract, Kind::date, Kind::integer, Kind::date},
    {Op::subtract, Kind::timestamp, Kind::timestamp, Kind::duration},
    {Op::subtract, Kind::timestamp, Kind::duration, Kind::timestamp},
    {Op::subtract, Kind::time, Kind::time, Kind::duration},
    {Op::subtract, Kind::time, Kind::duration, Kind::time},
    {Op::subtract, Kind::duration, Kind::duration, Kind::duration},
    {Op::multiply, Kind::duration, Kind::integer, Kind::duration},
    {Op::multiply, Kind::duration, Kind::decimal, Kind::duration},
    {Op::divide, Kind::duration, Kind::duration, Kind::floating},
});

bool commutes(Op op) { return op == Op::add || op == Op::multiply; }

// A type that makes the operation valid, for a side that has none of its own.
Type partner_for(Op op, const Operand& other, bool on_left) {
  if (other.kind() == Kind::text) return {Kind::integer};
  if (other.kind() == Kind::duration) {
    if (op == Op::multiply) return {Kind::integer};
    return {op == Op::add || (op == Op::subtract && on_left) ? Kind::timestamp : Kind::duration};
  }
  if (!is_temporal(other.kind()) || op == Op::subtract) return other.type();
  return {other.kind() == Kind::date ? Kind::integer : Kind::duration};
}

Operand without_text(Op op, const Operand& operand, const Operand& other) {
  if (!operand.is_text() || operand.can_reread()) return reread(operand);
  const Kind beside = reread(other).kind();
  if (operand.is_quoted() && is_temporal(beside) && op == Op::subtract) return require_quoted(operand, beside);
  const bool joins = op == Op::add && other.is_text();
  clash(operand.where, fmt::format("'{}' computes with numbers and times, but {}", spelling_of(op), describe(operand)),
        joins ? "join text with ||" : remedy_for_text(operand, is_temporal(beside) ? beside : Kind::decimal));
}

Type exact_result(Op op, Kind kind, const Operand& left, const Operand& right, const SourceRange& where) {
  const int a = left.type().scale;
  const int b = right.type().scale;
  const int scale = op == Op::multiply ? a + b : std::max(a, b);
  if (is_temporal(kind) && scale > most_clock_digits) {
    throw Error({.code = "limit",
                 .where = where,
                 .message = fmt::format("this time would have more than {} digits after the point", most_clock_digits),
                 .hint = "round the number that the duration is multiplied by"});
  }
  if (scale <= max_digits) return {kind, static_cast<std::uint8_t>(scale)};
  throw Error({.code = "limit",
               .where = where,
               .message = fmt::format("this product would have more than {} digits after the point", max_digits),
               .hint = "round a factor, or cast it as float"});
}

Operand of_floats(Op op, const Operand& left, const Operand& right, const SourceRange& where) {
  const Type type{Kind::floating};
  return strict(op, type, std::array{convert(left, type), convert(right, type)}, where);
}

// A date stays one under whole days, and is otherwise its midnight.
void settle_date(Operand& date, Operand& other) {
  if (date.kind() != Kind::date || other.kind() == Kind::date || is_number(other.kind())) return;
  if (auto days = whole_days(other)) {
    other = std::move(*days);
  } else {
    date = convert(date, {Kind::timestamp});
  }
}

Operand of_times(Op op, Operand left, Operand right, const SourceRange& where) {
  const std::string problem =
      fmt::format("'{}' does not apply: {}, and {}", spelling_of(op), describe(left), describe(right));
  if (op == Op::add || op == Op::subtract) {
    settle_date(left, right);
    settle_date(right, left);
  }
  for (const Signature& known : signatures) {
    if (known.op != op) continue;
    if (commutes(op) && known.left == right.kind() && known.right == left.kind() && known.left != known.right) {
      std::swap(left, right);
    }
    if (known.left != left.kind() || known.right != right.kind()) continue;
    if (op == Op::divide) return of_floats(op, left, right, where);
    return strict(op, exact_result(op, known.result, left, right, where), std::array{left, right}, where);
  }
  if (left.kind() == Kind::boolean || right.kind() == Kind::boolean) {
    clash(where, problem, "write cast(x as integer) to count true as 1");
  }
  clash(where, problem,
        is_number(left.kind()) || is_number(right.kind()) ? "give the number a unit, as in 3 days" : "");
}

}  // namespace

Operand strict(Op op, Type type, std::span<const Operand> args, const SourceRange& where) {
  ir::Exprs exprs;
  for (const Operand& arg : args) exprs.push_back(arg.expr);
  return {.expr = ir::call(op, type, std::move(exprs)),
          .where = where,
          .untyped = std::ranges::any_of(args, &Operand::untyped)};
}

Operand arithmetic(Op op, const Operand& left, const Operand& right, const SourceRange& where) {
  Operand a = without_text(op, left, right);
  Operand b = without_text(op, right, left);
  if (a.untyped) a = convert(a, partner_for(op, b, true));
  if (b.untyped) b = convert(b, partner_for(op, a, false));
  if (!is_number(a.kind()) || !is_number(b.kind())) return of_times(op, a, b, where);
  if (op == Op::divide || a.kind() == Kind::floating || b.kind() == Kind::floating) return of_floats(op, a, b, where);
  const Kind kind = a.kind() == b.kind() ? a.kind() : Kind::decimal;
  return strict(op, exact_result(op, kind, a, b, where), std::array{a, b}, where);
}

Operand shift_months(const Operand& moment, Int128 months, const SourceRange& where) {
  const Operand start = as_moment(moment, "adding months or years");
  const Operand count{.expr = ir::literal(Value::integer(months)), .where = where};
  return strict(Op::add_months, start.type(), std::array{start, count}, where);
}

Operand as_number(const Operand& operand, std::string_view function, bool or_duration) {
  if (operand.untyped) return convert(operand, {Kind::integer});
  Operand number = reread(operand);
  if (is_number(number.kind()) || (or_duration && number.kind() == Kind::duration)) return number;
  std::string hint;
  if (number.is_text()) hint = remedy_for_text(number, Kind::decimal);
  if (number.kind() == Kind::boolean) hint = "write cast(x as integer) to count true as 1";
  if (number.kind() == Kind::duration) hint = "divide it by a unit, as in (x) / 1 hour";
  clash(operand.where, fmt::format("{} takes a number, but {}", function, describe(number)), std::move(hint));
}

Operand as_moment(const Operand& operand, std::string_view function) {
  if (operand.untyped) return convert(operand, {Kind::date});
  Operand moment = operand.is_quoted() ? require_quoted(operand, Kind::date) : reread(operand);
  if (moment.kind() == Kind::date || moment.kind() == Kind::timestamp) return moment;
  clash(operand.where, fmt::format("{} takes a date or a timestamp, but {}", function, describe(moment)),
        moment.is_text() ? remedy_for_text(moment, Kind::date) : "");
}

std::optional<Operand> whole_days(const Operand& duration) {
  if (duration.kind() != Kind::duration || !duration.is_literal() || duration.untyped) return std::nullopt;
  const Int128 units = duration.expr->value.units;
  const Int128 second = power_of_ten(duration.type().scale);
  if (units % second != 0 || units / second % seconds_per_day != 0) return std::nullopt;
  return Operand{.expr = ir::literal(Value::integer(units / second / seconds_per_day)), .where = duration.where};
}

}  // namespace limno::binder
