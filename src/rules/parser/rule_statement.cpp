#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rules/parser/expression.h"
#include "rules/parser/statements.h"
#include "rules/vocabulary.h"

namespace limno::parser {
namespace {

using ir::Form;

ir::Tolerance parse_tolerance(Cursor& in) {
  const std::uint32_t begin = in.peek().begin;
  ir::Tolerance tolerance{.amount = parse_number(in)};
  tolerance.percent = in.accept("%");
  const auto [kind, scale] = tolerance.amount.type;
  const bool valid = tolerance.percent ? kind != Kind::floating && to_double(tolerance.amount.units, scale) <= 100
                                       : kind == Kind::integer;
  if (valid) return tolerance;
  throw Error({.code = "bad-literal",
               .where = in.since(begin),
               .message = "a tolerance is a whole number of rows, or a percentage up to 100%",
               .hint = "write it as in 'tolerate 10' or 'tolerate 0.5%'"});
}

template <typename Statement>
void parse_heading(Cursor& in, std::string_view word, Statement& rule) {
  if (in.at(TokenKind::text)) rule.description = in.take().text;
  while (!in.accept(":")) {
    if (!rule.warn && in.accept("warn")) {
      rule.warn = true;
    } else if (!rule.tolerance && in.accept("tolerate")) {
      rule.tolerance = parse_tolerance(in);
    } else {
      in.expected("':'",
                  fmt::format("a {0} starts as in: {0} name_in_one_word \"description\" warn tolerate 5:", word));
    }
  }
}

// Whether `table(columns)` stands here, with `verb` after it.
bool at_columns_before(const Cursor& in, std::string_view verb) {
  if (!in.at(TokenKind::word) || !in.at("(", 1)) return false;
  std::size_t ahead = 2;
  while (!in.at(")", ahead) && !in.at("(", ahead) && !in.at(TokenKind::end, ahead)) ++ahead;
  return in.at(")", ahead) && in.at(verb, ahead + 1);
}

// The first words are no keywords: `columns(c)` is an atom of a table with that name.
std::optional<Form> accept_shorthand(Cursor& in) {
  constexpr auto leading = std::to_array<std::pair<std::string_view, Form>>(
      {{"unique", Form::unique}, {"required", Form::required}, {"columns", Form::columns}, {"periods", Form::periods}});
  for (const auto& [word, form] : leading) {
    if (in.at(TokenKind::word, 1) && in.accept(word)) return form;
  }
  if (at_columns_before(in, "determines")) return Form::determines;
  if (at_columns_before(in, "references")) return Form::references;
  if (!in.at(TokenKind::word) || !in.at(TokenKind::word, 1) || !in.at("(", 2)) return std::nullopt;
  if (in.at("never") || is_expression_word(in.peek().key) || in.at("count")) return std::nullopt;
  const std::vector<std::string> words = {"never", "unique", "required", "columns", "periods"};
  in.expected("never, unique, required, columns, periods or a table", suggest_nearest(in.peek().text, words));
}

void parse_column_list(Cursor& in, syntax::Shorthand& shorthand) {
  if (!in.at("(")) in.expected("'(' and the columns");
  for (syntax::Name& name : in.expect_columns()) shorthand.columns.push_back({.name = std::move(name)});
}

void parse_expected_columns(Cursor& in, syntax::Shorthand& shorthand) {
  shorthand.columns = in.expect_declarations();
  for (const syntax::ColumnDeclaration& column : shorthand.columns) {
    if (column.format.empty()) continue;
    throw Error({.code = "syntax",
                 .where = column.name.where,
                 .message = "a format says how to read a column, so it belongs to the source",
                 .hint = fmt::format("move it to the source's options: with types = ({}: {} {})",
                                     quote_column(column.name.text), kind_name(column.kind.value_or(Kind::date)),
                                     quote_text(column.format))});
  }
}

void parse_periods(Cursor& in, syntax::Shorthand& shorthand) {
  if (shorthand.columns.size() != 2) {
    throw Error({.code = "syntax",
                 .where = in.since(shorthand.table.where.begin),
                 .message = "periods takes two columns, a start and an end",
                 .hint = "write it as in: periods price(valid_from, valid_to) per (product)"});
  }
  if (in.accept("per")) shorthand.others = in.expect_columns();
}

void parse_reference(Cursor& in, syntax::Shorthand& shorthand) {
  in.expect("references");
  shorthand.parent = in.expect_name("the name of a table");
  if (!in.at("(")) in.expected("'(' and the columns");
  shorthand.others = in.expect_columns();
  if (shorthand.others.size() == shorthand.columns.size()) return;
  throw Error({.code = "syntax",
               .where = in.since(shorthand.table.where.begin),
               .message = fmt::format("the two sides name {} and {} columns", shorthand.columns.size(),
                                      shorthand.others.size()),
               .hint = "give both the same number, in the same order"});
}

// In any order.
void parse_modifiers(Cursor& in, Form form, syntax::Shorthand& shorthand) {
  while (true) {
    if (!shorthand.filter && in.accept("where")) {
      shorthand.filter = parse_expression(in);
    } else if (form == Form::columns && in.accept("only")) {
      shorthand.only = true;
    } else if (form == Form::periods && in.accept("inclusive")) {
      shorthand.inclusive = true;
    } else if (form == Form::periods && in.accept("allow")) {
      in.expect("gaps");
      shorthand.allow_gaps = true;
    } else if (form == Form::periods && in.at(",") && (in.at("allow", 1) || in.at("inclusive", 1))) {
      in.take();
    } else {
      break;
    }
  }
  if (in.at(",")) {
    in.expected("the end of the rule",
                shorthand.filter ? "after 'where', join conditions with 'and'" : "several columns go in parentheses");
  }
}

void parse_shorthand(Cursor& in, Form form, syntax::Shorthand& shorthand) {
  if (form == Form::columns && in.at(TokenKind::word, 1)) shorthand.only = in.accept("only");
  shorthand.table = in.expect_name("the name of a table");
  if (form == Form::columns) {
    parse_expected_columns(in, shorthand);
  } else {
    parse_column_list(in, shorthand);
  }
  if (form == Form::periods) parse_periods(in, shorthand);
  if (form == Form::references) parse_reference(in, shorthand);
  if (form == Form::determines) {
    in.expect("determines");
    shorthand.others = in.expect_columns();
  }
  parse_modifiers(in, form, shorthand);
}

void parse_implication(Cursor& in, syntax::Rule& rule) {
  rule.premise = parse_query(in);
  if (rule.premise.atoms.empty() && !in.at("->")) {
    rule.form = Form::whole_table;
    std::swap(rule.consequence, rule.premise.conditions);
    return;
  }
  if (!in.accept("->")) {
    const std::vector<std::string> verbs = {"determines", "references"};
    const std::string nearest = in.at(TokenKind::word) ? suggest_nearest(in.peek().text, verbs) : "";
    in.expected("',' or '->'",
                nearest.empty() ? "say what must hold after '->', or start with 'never' to forbid this" : nearest);
  }
  syntax::Query consequence = parse_query(in);
  rule.consequence = std::move(consequence.conditions);
  if (consequence.atoms.empty()) return;
  const auto& [relation, variable] = consequence.atoms.front();
  throw Error({.code = "syntax",
               .where = relation.where,
               .message = "only conditions may follow '->'",
               .hint = fmt::format("to ask for such a row, write exists({}({}), …)", relation.text, variable.text)});
}

}  // namespace

void parse_rule(Cursor& cursor, syntax::Rule& rule) {
  parse_heading(cursor, "rule", rule);
  if (const auto form = accept_shorthand(cursor)) {
    rule.form = *form;
    parse_shorthand(cursor, *form, rule.shorthand);
  } else if (cursor.accept("never")) {
    rule.form = Form::denial;
    rule.premise = parse_query(cursor);
    if (cursor.at("->")) cursor.expected("the end of the rule", "a rule has either 'never' or '->'");
  } else {
    parse_implication(cursor, rule);
  }
}

void parse_map(Cursor& cursor, syntax::Map& map) {
  parse_heading(cursor, "map", map);
  if (!cursor.at("->")) map.left = parse_query(cursor);
  if (map.left.atoms.empty()) {
    throw Error({.code = "syntax",
                 .where = map.name.where,
                 .message = "a map needs a table before '->'",
                 .hint = "write it as in: orders(o) -> fact(f), f.order_no = o.id"});
  }
  if (!cursor.accept("->")) cursor.expected("',' or '->'", "say after '->' what the targets must hold");
  map.right = parse_query(cursor);
}

}  // namespace limno::parser
