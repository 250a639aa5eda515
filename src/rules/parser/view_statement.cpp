#include <algorithm>

#include "rules/parser/expression.h"
#include "rules/parser/statements.h"
#include "rules/sparql/graph_view.h"

namespace limno::parser {
namespace {

syntax::Select::Output parse_output(Cursor& in) {
  if (in.at("*")) in.expected("a value", "list the columns that the view should have");
  syntax::Select::Output output{.value = parse_expression(in)};
  if (in.accept("as")) {
    output.name = in.expect_column();
  } else if (output.value.node == syntax::Node::column) {
    output.name = output.value.member;
  }
  return output;
}

syntax::Select parse_select(Cursor& in) {
  syntax::Select select{.where = in.here()};
  if (in.at("sparql")) in.expected("'select'", "give the SPARQL query a view of its own, and select from that");
  in.expect("select");
  select.distinct = in.accept("distinct");
  for (bool more = true; more; more = in.accept(",")) select.outputs.push_back(parse_output(in));
  in.expect("for", "write select t.x, t.y + 1 as z for table(t), conditions");
  select.from = parse_query(in);
  if (select.from.atoms.empty()) {
    throw Error({.code = "syntax",
                 .where = select.where,
                 .message = "this select names no table",
                 .hint = "name one after 'for' with a variable for its rows, as in orders(o)"});
  }
  if (in.accept("group")) {
    in.expect("by");
    for (bool more = true; more; more = in.accept(",")) select.group_by.push_back(parse_expression(in));
  }
  if (in.at("having")) in.expected("the end of the view", "put the condition in the rule that reads the view");
  return select;
}

syntax::GraphView parse_graph_view(Cursor& in) {
  const std::string form = "write sparql SOURCE { SELECT … WHERE { … } }";
  syntax::GraphView view;
  for (bool more = true; more; more = in.accept(",")) {
    if (!in.at(TokenKind::word)) in.expected("the name of a source", form);
    syntax::Name source = in.expect_name("the name of a source");
    if (std::ranges::count(view.sources, source.text, &syntax::Name::text) == 0) {
      view.sources.push_back(std::move(source));
    }
  }
  if (!in.at(TokenKind::query)) in.expected("'{'", form);
  const SourceRange braces = in.here();
  view.where = {braces.file, braces.begin + 1, braces.end - 1};
  view.text = in.take().text;
  return view;
}

}  // namespace

void parse_view(Cursor& cursor, syntax::View& view) {
  cursor.expect("=");
  if (cursor.accept("sparql")) {
    view.graph = std::make_shared<const syntax::GraphView>(parse_graph_view(cursor));
    return;
  }
  view.selects.push_back(parse_select(cursor));
  while (cursor.accept("union")) {
    cursor.expect("all", "to drop repeated rows, read this view with 'select distinct'");
    view.selects.push_back(parse_select(cursor));
  }
}

}  // namespace limno::parser
