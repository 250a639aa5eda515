#include "rules/expr.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "rules/match_call.h"

namespace limno::ir {
namespace {

void append_fingerprint(std::string& out, const Expr& expr, const std::function<std::string(VarId)>& name) {
  const auto to = std::back_inserter(out);
  const auto variable = [&](VarId var) { return name ? name(var) : fmt::to_string(var); };
  fmt::format_to(to, "{}:{}.{}", static_cast<int>(expr.op), static_cast<int>(expr.type.kind), expr.type.scale);
  if (reads_variable(expr.op)) fmt::format_to(to, "<{}>{}", variable(expr.var), expr.column);
  if (expr.op == Op::is_type) out += kind_name(expr.tested);
  if (expr.op == Op::term || expr.op == Op::term_aggregate) fmt::format_to(to, "#{}", static_cast<int>(expr.function));
  if (expr.match) fmt::format_to(to, "{}'{}", expr.match->identity.size(), expr.match->identity);
  if (expr.op == Op::literal) {
    const std::string text = to_text(expr.value);
    fmt::format_to(to, "={},{}'{}", static_cast<int>(expr.value.state), text.size(), text);
  }
  out += '(';
  for (const ExprPtr& arg : expr.args) append_fingerprint(out, *arg, name);
  if (expr.query) {
    for (const Atom& atom : expr.query->atoms) fmt::format_to(to, "[{}<{}>]", atom.relation, variable(atom.var));
    for (const ExprPtr& inner : expr.query->conditions) append_fingerprint(out, *inner, name);
  }
  out += ')';
}

}  // namespace

Op mirrored(Op comparison) {
  switch (comparison) {
    case Op::less:
      return Op::greater;
    case Op::less_equal:
      return Op::greater_equal;
    case Op::greater:
      return Op::less;
    case Op::greater_equal:
      return Op::less_equal;
    default:
      return comparison;
  }
}

Op negated(Op comparison) {
  switch (comparison) {
    case Op::equal:
      return Op::not_equal;
    case Op::not_equal:
      return Op::equal;
    case Op::less:
      return Op::greater_equal;
    case Op::less_equal:
      return Op::greater;
    case Op::greater:
      return Op::less_equal;
    case Op::greater_equal:
      return Op::less;
    case Op::same_value:
      return Op::different_value;
    default:
      return Op::same_value;
  }
}

ExprPtr make(Expr expr) { return std::make_shared<const Expr>(std::move(expr)); }
ExprPtr literal(Value value) { return make({.type = value.type, .value = std::move(value)}); }
ExprPtr column(VarId var, ColumnId column, Type type) {
  return make({.op = Op::column, .type = type, .var = var, .column = column});
}
ExprPtr row(VarId var) { return make({.op = Op::row, .type = {Kind::integer}, .var = var}); }
ExprPtr call(Op op, Type type, Exprs args) { return make({.op = op, .type = type, .args = std::move(args)}); }
ExprPtr condition(Op op, Exprs args) { return call(op, {Kind::boolean}, std::move(args)); }

void walk(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const ExprPtr& arg : expr.args) walk(*arg, visit);
  if (!expr.query) return;
  for (const ExprPtr& inner : expr.query->conditions) walk(*inner, visit);
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  if (expr->args.empty() && !expr->query) return expr;
  Expr copy = *expr;
  for (ExprPtr& arg : copy.args) arg = rewrite(arg, replace);
  if (copy.query) {
    Query query = *copy.query;
    for (ExprPtr& inner : query.conditions) inner = rewrite(inner, replace);
    copy.query = std::make_shared<const Query>(std::move(query));
  }
  return make(std::move(copy));
}

std::vector<VarId> free_variables(const Expr& expr) {
  std::vector<VarId> read, bound;
  walk(expr, [&](const Expr& node) {
    if (reads_variable(node.op)) read.push_back(node.var);
    if (!node.query) return;
    for (const Atom& atom : node.query->atoms) bound.push_back(atom.var);
  });
  std::erase_if(read, [&](VarId var) { return std::ranges::find(bound, var) != bound.end(); });
  std::ranges::sort(read);
  read.erase(std::ranges::unique(read).begin(), read.end());
  return read;
}

bool is_deferred(const Expr& expr) {
  if (expr.match) return !expr.match->ready;
  return expr.query || std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return is_deferred(*arg); });
}

std::string fingerprint(const Expr& expr, const std::function<std::string(VarId)>& name) {
  std::string out;
  append_fingerprint(out, expr, name);
  return out;
}

}  // namespace limno::ir
