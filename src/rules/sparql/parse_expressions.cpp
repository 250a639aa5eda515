#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "rules/sparql/parser.h"

namespace limno::sparql {
namespace {

struct BuiltIn {
  std::string_view name;
  std::size_t least_args = 1, most_args = least_args;
};

constexpr std::size_t any_number = SIZE_MAX;

// clang-format off
constexpr auto built_ins = std::to_array<BuiltIn>({
    {"str"}, {"lang"}, {"langmatches", 2}, {"datatype"}, {"bound"}, {"iri"}, {"uri"}, {"bnode", 0, 1}, {"strlang", 2},
    {"strdt", 2}, {"sameterm", 2}, {"isiri"}, {"isuri"}, {"isblank"}, {"isliteral"}, {"isnumeric"},
    {"coalesce", 0, any_number}, {"if", 3},
    {"rand", 0}, {"abs"}, {"ceil"}, {"floor"}, {"round"},
    {"concat", 0, any_number}, {"substr", 2, 3}, {"strlen"}, {"replace", 3, 4}, {"regex", 2, 3}, {"ucase"}, {"lcase"},
    {"encode_for_uri"}, {"contains", 2}, {"strstarts", 2}, {"strends", 2}, {"strbefore", 2}, {"strafter", 2},
    {"year"}, {"month"}, {"day"}, {"hours"}, {"minutes"}, {"seconds"}, {"timezone"}, {"tz"}, {"now", 0},
    {"uuid", 0}, {"struuid", 0}, {"md5"}, {"sha1"}, {"sha256"}, {"sha384"}, {"sha512"},
});
// clang-format on

constexpr auto aggregate_names =
    std::to_array<std::string_view>({"count", "sum", "min", "max", "avg", "sample", "group_concat"});

const BuiltIn* built_in_named(std::string_view name) {
  const auto* const found = std::ranges::find(built_ins, name, &BuiltIn::name);
  return found != built_ins.end() ? found : nullptr;
}

bool is_aggregate(std::string_view name) { return std::ranges::count(aggregate_names, name) > 0; }

Diagnostic unknown_function(const std::string& written, const SourceRange& where) {
  std::vector<std::string> names(aggregate_names.begin(), aggregate_names.end());
  for (const BuiltIn& function : built_ins) names.emplace_back(function.name);
  return {.code = "unknown-function",
          .where = where,
          .message = fmt::format("SPARQL 1.1 has no function '{}'", written),
          .hint = suggest_nearest(written, names)};
}

std::size_t depth_of(const Expr& expr) {
  std::size_t deepest = 0;
  for (const Expr& arg : expr.args) deepest = std::max(deepest, depth_of(arg));
  return deepest + 1;
}

Expr call(std::string name, Expr arg, SourceRange where) {
  Expr expr{.kind = Expr::Kind::call, .name = std::move(name), .where = std::move(where)};
  expr.args.push_back(std::move(arg));
  return expr;
}

}  // namespace

Expr Parser::expression() {
  const Level level(*this);
  return connective("||", &Parser::conjunction);
}

Expr Parser::conjunction() { return connective("&&", &Parser::comparison); }

Expr Parser::bracketed() {
  in_.expect("(");
  Expr expr = expression();
  const bool word = in_.at("and") || in_.at("or");
  in_.expect(")", word ? "SPARQL writes && for 'and', and || for 'or'" : "");
  return expr;
}

bool Parser::at_constraint() const {
  if (in_.at("(") || at_iri() || in_.at("not") || in_.at("exists")) return true;
  return in_.at(TokenKind::word) && (built_in_named(in_.peek().key) != nullptr || is_aggregate(in_.peek().key));
}

Expr Parser::constraint() {
  if (in_.at("(")) return bracketed();
  const SourceRange first = in_.here();
  if (in_.at(TokenKind::word) || at_iri()) {
    if (Expr expr = primary(); expr.kind != Expr::Kind::constant) return expr;
  }
  throw Error({.code = "syntax",
               .where = first,
               .message = "expected a function call, or an expression in parentheses",
               .hint = "write it as in FILTER (?a > 1)"});
}

Expr Parser::connective(std::string_view sign, Expr (Parser::*operand)()) {
  const SourceRange first = in_.here();
  Expr expr = (this->*operand)();
  if (!in_.at(sign)) return expr;
  expr = call(std::string(sign), std::move(expr), first);
  while (in_.accept(sign)) expr.args.push_back((this->*operand)());
  expr.where = in_.since(first);
  return expr;
}

// A chain such as 1 + 2 + 3 grows deep with no recursion in the parser.
Expr Parser::operation(std::string name, Expr left, Expr right) {
  SourceRange where = in_.since(left.where);
  Expr expr = call(std::move(name), std::move(left), std::move(where));
  expr.args.push_back(std::move(right));
  check_depth(depth_of(expr));
  return expr;
}

Expr Parser::comparison() {
  const SourceRange first = in_.here();
  Expr left = sum();
  for (const char* sign : {"=", "!=", "<", "<=", ">", ">="}) {
    if (in_.accept(sign)) return operation(sign, std::move(left), sum());
  }
  if (in_.at(TokenKind::iri)) {
    in_.expected("an operator", in_.peek().text.empty() ? "SPARQL writes != for 'differs'"
                                                        : "with no spaces around them, < and > enclose an IRI");
  }
  if (!in_.at("in") && !in_.at("not")) return left;
  Expr expr = call(in_.accept("not") ? "not in" : "in", std::move(left), first);
  in_.expect("in");
  arguments(expr.args);
  expr.where = in_.since(first);
  return expr;
}

Expr Parser::sum() {
  Expr expr = product();
  while (true) {
    std::string sign = in_.at("+") || in_.at("-") ? in_.take().key : in_.take_sign();
    if (sign.empty()) return expr;
    expr = operation(std::move(sign), std::move(expr), product());
  }
}

Expr Parser::product() {
  Expr expr = unary();
  while (in_.at("*") || in_.at("/")) {
    std::string sign = in_.take().key;
    expr = operation(std::move(sign), std::move(expr), unary());
  }
  return expr;
}

Expr Parser::unary() {
  if (!in_.at("!") && !in_.at("+") && !in_.at("-")) return primary();
  const SourceRange first = in_.here();
  std::string sign = in_.take().key;
  Expr operand = primary();
  return call(std::move(sign), std::move(operand), in_.since(first));
}

Expr Parser::primary() {
  const SourceRange first = in_.here();
  Expr expr;
  if (in_.at("(")) {
    expr = bracketed();
  } else if (in_.at(TokenKind::variable)) {
    expr = {.kind = Expr::Kind::variable, .name = in_.take().text};
  } else if (at_iri()) {
    expr.name = constant();
    if (in_.at("(")) {
      expr = {.kind = Expr::Kind::iri_call, .name = expr.name.substr(1, expr.name.size() - 2)};
      arguments(expr.args);
    }
  } else if (at_constant()) {
    expr.name = constant();
  } else if (in_.at("not") || in_.at("exists")) {
    expr = exists();
  } else if (in_.at(TokenKind::word)) {
    expr = is_aggregate(in_.peek().key) ? aggregate() : built_in();
  } else {
    refuse_quoted_triple();
    in_.expected("a value", in_.at("=") ? "SPARQL writes = for 'equals'" : "");
  }
  expr.where = in_.since(first);
  return expr;
}

Expr Parser::exists() {
  const SourceRange first = in_.here();
  const bool negated = in_.accept("not");
  in_.expect("exists", "SPARQL writes ! for 'not'");
  count_pattern();
  Expr expr{.kind = Expr::Kind::exists, .pattern = std::make_shared<const Group>(group()), .where = in_.since(first)};
  if (negated) expr = call("!", std::move(expr), first);
  return expr;
}

Expr Parser::aggregate() {
  if (!aggregates_allowed_) {
    throw Error({.code = "misplaced-aggregate",
                 .where = in_.here(),
                 .message = "an aggregate stands only in SELECT, HAVING or ORDER BY, and not within another",
                 .hint = "to test one, write HAVING after the braces, or compute it in a subquery"});
  }
  Expr expr{.kind = Expr::Kind::aggregate, .name = in_.take().key};
  in_.expect("(");
  expr.distinct = in_.accept("distinct");
  aggregates_allowed_ = false;
  if (expr.name != "count" || !in_.accept("*")) expr.args.push_back(expression());
  aggregates_allowed_ = true;
  if (expr.name == "group_concat" && in_.accept(";")) {
    in_.expect("separator");
    in_.expect("=");
    if (!in_.at(TokenKind::string)) in_.expected("text in quotes");
    expr.separator = in_.take().text;
  }
  in_.expect(")", expr.name == "group_concat" ? R"(write GROUP_CONCAT(?x; SEPARATOR = ", "))" : "");
  return expr;
}

Expr Parser::built_in() {
  const SourceRange first = in_.here();
  const Token word = in_.take();
  const BuiltIn* const function = built_in_named(word.key);
  if (function == nullptr && in_.at("(")) throw Error(unknown_function(word.text, first));
  if (function == nullptr || !in_.at("(")) {
    throw Error({.code = "syntax",
                 .where = first,
                 .message = fmt::format("expected a value, found '{}'", word.text),
                 .hint = "a variable starts with ?, and text goes in quotes"});
  }
  Expr expr{.kind = Expr::Kind::call, .name = word.key};
  if (expr.name == "uri") expr.name = "iri";
  if (expr.name == "isuri") expr.name = "isiri";
  arguments(expr.args);
  const auto [name, least, most] = *function;
  if (expr.args.size() < least || expr.args.size() > most) {
    throw Error(
        {.code = "argument-count",
         .where = in_.since(first),
         .message = fmt::format("{} takes {}{}, not {}", word.text, least == most ? "" : fmt::format("{} or ", least),
                                counted(most, "argument"), expr.args.size())});
  }
  if (name == "bound" && expr.args[0].kind != Expr::Kind::variable) {
    throw Error({.code = "syntax",
                 .where = expr.args[0].where,
                 .message = fmt::format("{} takes a variable", word.text),
                 .hint = "give the value a name with BIND first"});
  }
  return expr;
}

void Parser::arguments(std::vector<Expr>& out) {
  in_.expect("(");
  if (in_.at("distinct")) refuse("custom aggregates", "DISTINCT goes in COUNT, SUM, AVG or GROUP_CONCAT");
  for (bool more = !in_.at(")"); more; more = in_.accept(",")) out.push_back(expression());
  if (!in_.accept(")")) in_.expected("',' or ')'");
}

}  // namespace limno::sparql
