// Denial constraints, one to a line: t1&t2&EQ(t1.zip,t2.zip)&IQ(t1.city,t2.city)

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "rules/import/formats.h"
#include "rules/syntax.h"
#include "rules/vocabulary.h"

namespace limno::importer {
namespace {

using Texts = std::vector<std::string>;

struct Side {
  std::string variable;  // none for a constant
  std::string text;      // the column, or the constant
};

struct Predicate {
  std::string sign;
  Side left, right;

  bool pairs_one_column() const {
    return !left.variable.empty() && !right.variable.empty() && left.variable != right.variable &&
           left.text == right.text;
  }
};

struct Constraint {
  Texts variables;
  std::vector<Predicate> predicates;
};

[[noreturn]] void refuse_line(std::string reason) {
  throw Error({.code = "bad-constraint", .message = std::move(reason)});
}

Side read_side(const std::string& text, const Texts& variables) {
  if (text.starts_with('"') || text.starts_with('\'')) return {.text = text.substr(1, text.size() - 2)};
  if (is_number_text(text)) return {.text = text};
  const std::size_t dot = text.find('.');
  if (dot == std::string::npos || std::ranges::find(variables, text.substr(0, dot)) == variables.end()) {
    refuse_line(fmt::format("'{}' is neither a column of {} nor a quoted constant", text, listed(variables, "or")));
  }
  return {text.substr(0, dot), text.substr(dot + 1)};
}

Constraint read_constraint(std::string_view line) {
  static const RE2 variable(R"(\s*(t\d+)\s*&)");
  static const RE2 predicate(
      R"re(\s*(\w+)\(\s*("[^"]*"|'[^']*'|[^,"'][^,]*?)\s*,\s*("[^"]*"|'[^']*'|[^"'].*?)\s*\)\s*(?:&|$))re");
  const std::map<std::string, std::string> signs = {{"EQ", "="}, {"IQ", "!="},  {"LT", "<"},
                                                    {"GT", ">"}, {"LTE", "<="}, {"GTE", ">="}};
  Constraint constraint;
  for (std::string name; RE2::Consume(&line, variable, &name);) {
    if (std::ranges::find(constraint.variables, name) != constraint.variables.end())
      refuse_line(name + " is named twice");
    if (constraint.variables.size() == syntax::max_variables) refuse_line("it has too many variables");
    constraint.variables.push_back(name);
  }
  for (std::string op, left, right;
       !constraint.variables.empty() && RE2::Consume(&line, predicate, &op, &left, &right);) {
    if (!signs.contains(op)) refuse_line(fmt::format("the operator {} has no counterpart", op));
    constraint.predicates.push_back(
        {signs.at(op), read_side(left, constraint.variables), read_side(right, constraint.variables)});
  }
  if (!line.empty() || constraint.predicates.empty()) {
    refuse_line("it is not of the form t1&t2&EQ(t1.a,t2.a)&IQ(t1.b,t2.b)");
  }
  return constraint;
}

std::string spell(const Side& side, const Predicate& predicate) {
  if (!side.variable.empty()) return side.variable + "." + quote_column(side.text);
  const bool orders = predicate.sign != "=" && predicate.sign != "!=";
  return orders && is_number_text(side.text) ? side.text : quote_text(side.text);
}

// A key or a dependency, where that is what the constraint says.
std::optional<RuleText> as_shorthand(const Constraint& constraint, const std::string& table) {
  Texts equal, different;
  for (const Predicate& predicate : constraint.predicates) {
    if (!predicate.pairs_one_column() || (predicate.sign != "=" && predicate.sign != "!=")) return std::nullopt;
    (predicate.sign == "=" ? equal : different).push_back(predicate.left.text);
  }
  if (constraint.variables.size() != 2 || equal.empty() || different.size() > 1) return std::nullopt;
  const std::string key = fmt::to_string(fmt::join(equal, "_"));
  if (different.empty()) return RuleText{key + "_unique", fmt::format("unique {}{}", table, column_list(equal))};
  return RuleText{key + "_" + different.front(),
                  fmt::format("{}{} determines {}", table, column_list(equal), column_list(different))};
}

RuleText as_denial(const Constraint& constraint, const std::string& table, std::size_t line) {
  const Texts& variables = constraint.variables;
  Texts items;
  for (const std::string& variable : variables) items.push_back(fmt::format("{}({})", table, variable));
  // A denial constraint is about different rows, which a strict comparison of one column already ensures.
  const bool kept_apart = variables.size() == 2 && std::ranges::any_of(constraint.predicates, [](const Predicate& p) {
                            return p.pairs_one_column() && (p.sign == "!=" || p.sign == "<" || p.sign == ">");
                          });
  for (std::size_t i = 0; i < variables.size() && !kept_apart; ++i) {
    for (std::size_t j = i + 1; j < variables.size(); ++j) items.push_back(variables[i] + " != " + variables[j]);
  }
  for (const Predicate& p : constraint.predicates) {
    items.push_back(fmt::format("{} {} {}", spell(p.left, p), p.sign, spell(p.right, p)));
  }
  return {fmt::format("constraint_{}", line), fmt::format("never {}", fmt::join(items, ", "))};
}

}  // namespace

bool is_holoclean(std::string_view text) {
  static const RE2 start(R"(\A(?:\s*#.*\n)*\s*t\d+\s*&)", RE2::Latin1);
  return RE2::PartialMatch(text, start);
}

void import_holoclean(std::string_view text, const std::optional<std::string>& table, RulesWriter& out) {
  std::string stem = out.input().stem();
  RE2::Replace(&stem, "[_-]constraints$", "");
  const std::string name = as_word(table.value_or(stem));
  if (!out.is_claimed(name)) out.add_source(out.claim_name(name), "", {});

  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t size = std::min(text.find('\n'), text.size());
    const std::string_view line = trimmed(text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    try {
      const Constraint constraint = read_constraint(line);

      out.add_rule(as_shorthand(constraint, name).value_or(as_denial(constraint, name, number)));
    } catch (const Error& error) {
      out.skip(fmt::format("line {}", number), error.what());
    }
  }
}

}  // namespace limno::importer
