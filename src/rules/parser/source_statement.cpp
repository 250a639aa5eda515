#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "io/rdf/iri.h"
#include "rules/parser/expression.h"
#include "rules/parser/statements.h"
#include "rules/vocabulary.h"

namespace limno::parser {
namespace {

using syntax::Source;

bool truth(Cursor& in) {
  if (!in.at("true") && !in.at("false")) in.expected("true or false");
  return in.take().key == "true";
}

std::size_t row_count(Cursor& in) {
  const std::string& digits = in.peek().text;
  const bool whole = digits.size() < 10 && digits.find_first_not_of("0123456789") == std::string::npos;
  if (!in.at(TokenKind::number) || !whole) in.expected("a number of rows");
  return static_cast<std::size_t>(parse_number(in).units);
}

std::string text(Cursor& in) { return in.expect_text("a value").text; }

std::string one_of(Cursor& in, std::string_view first, std::string_view second) {
  const syntax::Name given = in.expect_text(fmt::format("{} or {}", quote_text(first), quote_text(second)));
  std::string choice = ascii_lower(given.text);
  if (choice == first || choice == second) return choice;
  throw Error({.code = "bad-option",
               .where = given.where,
               .message = fmt::format("this option takes {} or {}", quote_text(first), quote_text(second))});
}

void declare_types(Source& source, const std::vector<syntax::ColumnDeclaration>& columns) {
  std::vector<DeclaredType>& types = source.spec.options.types;
  for (const auto& [name, kind, format] : columns) {
    if (!kind) continue;
    if (std::ranges::find(types, name.text, &DeclaredType::column) != types.end()) {
      source.mistakes.push_back({.code = "duplicate-name",
                                 .where = name.where,
                                 .message = fmt::format("the type of '{}' is declared twice", name.text),
                                 .hint = "keep one"});
    }
    types.push_back({.column = name.text, .kind = *kind, .format = format, .where = name.where});
  }
}

void read_types(Cursor& in, Source& source) {
  const auto columns = in.expect_declarations();
  for (const syntax::ColumnDeclaration& column : columns) {
    if (column.kind) continue;
    source.mistakes.push_back({.code = "bad-option",
                               .where = column.name.where,
                               .message = fmt::format("'{}' is given no type", column.name.text),
                               .hint = fmt::format("write it as in {}: text", quote_column(column.name.text))});
  }
  declare_types(source, columns);
}

void read_nulls(Cursor& in, Source& source) {
  const bool several = in.accept("(");
  for (bool more = true; more; more = several && in.accept(",")) {
    NullMarker marker{.where = in.here()};
    if (in.at(":", 1)) {
      marker.column = in.expect_column().text;
      in.expect(":");
    }
    marker.text = in.expect_text("a null marker").text;
    source.spec.options.nulls.push_back(std::move(marker));
  }
  if (several && !in.accept(")")) in.expected("',' or ')'");
}

void read_header(Cursor& in, Source& source) {
  source.spec.options.header = in.at(TokenKind::number) ? row_count(in) : static_cast<std::size_t>(truth(in));
}

void read_entity(Cursor& in, Source& source) {
  const bool enclosed = in.accept("(");
  source.entity = in.expect_column();
  if (enclosed) in.expect(")", "an entity has one column");
}

syntax::Keep read_choice(Cursor& in) {
  using Choice = syntax::Keep::Choice;
  constexpr auto choices = std::to_array<std::pair<std::string_view, Choice>>({
      {"commonest", Choice::commonest},
      {"longest", Choice::longest},
      {"shortest", Choice::shortest},
      {"first", Choice::first},
      {"latest", Choice::latest},
      {"earliest", Choice::earliest},
  });
  syntax::Keep keep{.column = in.expect_column()};
  in.expect(":", "write it as in keep = (address: longest, phone: latest by updated)");
  for (const auto& [word, choice] : choices) {
    if (!in.accept(word)) continue;
    keep.choice = choice;
    if ((choice == Choice::latest || choice == Choice::earliest) && in.accept("by")) keep.by = in.expect_column();
    return keep;
  }
  in.expected("commonest, longest, shortest, first, latest or earliest");
}

void read_keep(Cursor& in, Source& source) {
  in.expect("(", "write it as in keep = (address: longest, phone: latest by updated)");
  for (bool more = true; more; more = in.accept(",")) source.keep.push_back(read_choice(in));
  if (!in.accept(")")) in.expected("',' or ')'");
}

[[noreturn]] void refuse_value(const syntax::Name& value, std::string message, std::string hint) {
  throw Error({.code = "bad-option", .where = value.where, .message = std::move(message), .hint = std::move(hint)});
}

void read_base(Cursor& in, Source& source) {
  const syntax::Name iri = in.expect_text("an IRI");
  if (!rdf::is_absolute_iri(iri.text)) {
    refuse_value(iri, "`base` takes an absolute IRI", R"(write one such as "http://example.org/shop/")");
  }
  if (const auto bad = std::ranges::find_if_not(iri.text, rdf::is_iri_byte); bad != iri.text.end()) {
    refuse_value(iri, fmt::format("an IRI cannot hold '{}'", printable({&*bad, 1})),
                 fmt::format("write it as %{:02X}", static_cast<int>(*bad)));
  }
  source.spec.options.base = iri.text;
}

void read_extract(Cursor& in, Source& source) {
  const syntax::Name pattern = in.expect_text("a regular expression");
  const RE2 regex(pattern.text, RE2::Quiet);
  if (!regex.ok()) {
    throw Error({.code = "bad-regex",
                 .where = pattern.where,
                 .message = "this regular expression is not valid: " + regex.error(),
                 .hint = "the syntax is RE2's, which has no look-around and no back-references"});
  }
  std::set<std::string> names;
  for (const auto& [group, name] : regex.CapturingGroupNames()) {
    if (!names.insert(name).second) refuse_value(pattern, fmt::format("two groups are named '{}'", name), "rename one");
  }
  if (names.empty()) {
    refuse_value(pattern, "`extract` makes a column of each named group, and this pattern has none",
                 R"(name one, as in (?<status>\d+))");
  }
  source.spec.options.extract = pattern.text;
}

void read_id(Cursor& in, syntax::Target& target) {
  const bool enclosed = in.accept("(");
  target.id = in.expect_column();
  if (enclosed) in.expect(")", "an id has one column");
}

void read_scope(Cursor& in, syntax::Target& target) {
  in.expect("(", R"(write it as in scope = (region = "EU"))");
  target.scope = parse_expression(in);
  in.expect(")", in.at(",") ? "in a scope, join conditions with 'and'" : "");
}

constexpr std::string_view tolerance_hint =
    "write it as in tolerance = (price = 0.01, rate = 1%, loaded_at = 1 second)";

syntax::ColumnTolerance read_column_tolerance(Cursor& in) {
  syntax::ColumnTolerance tolerance{.column = in.expect_column()};
  in.expect("=", std::string(tolerance_hint));
  if (!in.at(TokenKind::number)) in.expected("a number", std::string(tolerance_hint));
  syntax::Expr& amount = tolerance.amount;
  if (in.at("%", 1)) {
    amount.where = in.here();
    amount.value = parse_number(in);
    tolerance.percent = in.accept("%");
  } else {
    amount = parse_expression(in);
  }
  const bool constant = amount.node == syntax::Node::literal || amount.node == syntax::Node::interval;
  if (!constant || amount.value.type.kind == Kind::floating) {
    refuse_value({.where = amount.where}, "a tolerance is a plain number, a percentage or a duration",
                 std::string(tolerance_hint));
  }
  if (amount.node == syntax::Node::interval && (amount.name.text == "month" || amount.name.text == "year")) {
    refuse_value({.where = amount.where}, "months and years vary in length, so they cannot be a tolerance",
                 "give it in days");
  }
  return tolerance;
}

void read_tolerances(Cursor& in, syntax::Target& target) {
  in.expect("(", std::string(tolerance_hint));
  for (bool more = true; more; more = in.accept(",")) target.tolerances.push_back(read_column_tolerance(in));
  if (!in.accept(")")) in.expected("',' or ')'");
}

template <std::optional<std::string> ReadOptions::* member>
void read_text(Cursor& in, Source& source) {
  source.spec.options.*member = text(in);
}

struct Option {
  std::string_view name;
  void (*read)(Cursor&, Source&);
};

constexpr auto options = std::to_array<Option>({
    {"format", read_text<&ReadOptions::format>},
    {"delimiter", read_text<&ReadOptions::delimiter>},
    {"quote", read_text<&ReadOptions::quote>},
    {"escape", read_text<&ReadOptions::escape>},
    {"encoding", read_text<&ReadOptions::encoding>},
    {"timezone", read_text<&ReadOptions::timezone>},
    {"table", read_text<&ReadOptions::table>},
    {"query", read_text<&ReadOptions::query>},
    {"sheet",
     [](Cursor& in, Source& s) { s.spec.options.sheet = in.at(TokenKind::number) ? in.take().text : text(in); }},
    {"skip", [](Cursor& in, Source& s) { s.spec.options.skip = row_count(in); }},
    {"header", read_header},
    {"trim", [](Cursor& in, Source& s) { s.spec.options.trim = truth(in); }},
    {"strict", [](Cursor& in, Source& s) { s.spec.options.strict = truth(in); }},
    {"types", read_types},
    {"nulls", read_nulls},
    {"decimal", [](Cursor& in, Source& s) { s.spec.options.decimal = one_of(in, ".", ",").front(); }},
    {"dates", [](Cursor& in, Source& s) { s.spec.options.dates = one_of(in, "dmy", "mdy"); }},
    {"bad_rows", [](Cursor& in, Source& s) { s.spec.options.warn_of_bad_rows = one_of(in, "fail", "warn") == "warn"; }},
    {"key", [](Cursor& in, Source& s) { s.key = in.expect_columns(); }},
    {"entity", read_entity},
    {"keep", read_keep},
    {"as", [](Cursor& in, Source& s) { s.spec.options.as_graph = one_of(in, "table", "graph") == "graph"; }},
    {"base", read_base},
    {"extract", read_extract},
    {"default_graph",
     [](Cursor& in, Source& s) { s.spec.options.separate_graphs = one_of(in, "union", "unnamed") == "unnamed"; }},
});

template <void (*read)(Cursor&, syntax::Target&)>
void for_target(Cursor& in, Source& source) {
  if (source.target) read(in, *source.target);
}

constexpr auto target_options = std::to_array<Option>({
    {"id", for_target<read_id>},
    {"scope", for_target<read_scope>},
    {"tolerance", for_target<read_tolerances>},
});

const Option& option_named(const Token& word, const SourceRange& where, bool is_target) {
  if (const auto* found = std::ranges::find(options, word.key, &Option::name); found != options.end()) return *found;
  std::vector<std::string> names;
  for (const Option& option : options) names.emplace_back(option.name);
  for (const Option& option : target_options) {
    if (is_target) names.emplace_back(option.name);
    if (option.name != word.key) continue;
    if (is_target) return option;
    refuse_value({.where = where}, fmt::format("only a target has the option '{}'", word.key),
                 "remove it, or write 'target' in place of 'source'");
  }
  const std::string nearest = suggest_nearest(word.key, names);
  throw Error({.code = "unknown-option",
               .where = where,
               .message = fmt::format("there is no option '{}'", word.text),
               .hint = nearest.empty() ? "the options are " + listed(names) : nearest});
}

// Whether a parenthesis that is open here closes before the next statement's line.
bool is_enclosed(const Cursor& in) {
  int depth = 0;
  for (std::size_t ahead = 0; depth >= 0 && !in.at(TokenKind::end, ahead); ++ahead) {
    if (in.peek(ahead).starts_line && is_statement_word(in.peek(ahead).key)) break;
    depth += static_cast<int>(in.at("(", ahead)) - static_cast<int>(in.at(")", ahead));
  }
  return depth < 0;
}

// Up to the comma before the next option.
void skip_value(Cursor& in) {
  const auto at_option = [&] { return in.at(",") && in.at("=", 2) && !is_enclosed(in); };
  while (!in.at_statement() && in.misspelt_statement().empty() && !at_option()) in.take();
}

}  // namespace

void parse_options(Cursor& cursor, Source& source) {
  std::set<std::string> seen;
  for (bool more = true; more; more = cursor.accept(",")) {
    if (!cursor.at(TokenKind::word) || cursor.at_statement()) cursor.expected("an option");
    const SourceRange where = cursor.here();
    const Token& word = cursor.take();
    try {
      const Option& option = option_named(word, where, source.target.has_value());
      if (!seen.insert(word.key).second) {
        throw Error({.code = "bad-option",
                     .where = where,
                     .message = fmt::format("'{}' is set twice", word.key),
                     .hint = "keep one"});
      }
      cursor.expect("=");
      option.read(cursor, source);
    } catch (const Error& error) {
      source.mistakes.push_back(error.diagnostic());
      skip_value(cursor);
    }
  }
  // A graph has none of the data's columns, so its key has done its work once the subjects are named.
  if (!source.spec.options.as_graph) return;
  for (const syntax::Name& column : source.key) source.spec.options.subject_key.push_back({column.text, column.where});
  source.key.clear();
}

void parse_source(Cursor& cursor, Source& source) {
  source.spec.name = source.name.text;
  source.spec.where = source.name.where;
  if (cursor.at("(")) {
    const auto columns = cursor.expect_declarations();
    std::set<std::string> seen;
    for (const syntax::ColumnDeclaration& column : columns) {
      if (!seen.insert(column.name.text).second) {
        throw Error({.code = "duplicate-name",
                     .where = column.name.where,
                     .message = fmt::format("two columns are named '{}'", column.name.text),
                     .hint = "rename one"});
      }
      source.spec.column_names.push_back(column.name.text);
      if (source.target) source.target->columns.push_back(column.name);
    }
    declare_types(source, columns);
  }
  if (cursor.accept("=")) {
    const syntax::Name location = cursor.expect_text("a path or URL");
    source.spec.location = location.text;
    source.spec.where = location.where;
  }
  if (cursor.accept("with")) parse_options(cursor, source);
}

void parse_target(Cursor& cursor, Source& source) {
  source.target.emplace();
  parse_source(cursor, source);
  // A warehouse often has more columns than a mapping fills, so the list picks them by name where they have names.
  if (source.spec.options.header != std::size_t{0}) source.spec.column_names.clear();
}

}  // namespace limno::parser
