#include "rules/clock.h"

#include <algorithm>
#include <set>

#include "rules/sparql/graph_view.h"
#include "rules/sparql/tokens.h"

namespace limno::syntax {
namespace {

bool calls_clock(const Expr& expr) {
  bool found = false;
  walk(expr, [&](const Expr& node) {
    found = found || (node.node == Node::call && (node.name.text == "now" || node.name.text == "today"));
  });
  return found;
}

bool any_calls_clock(const std::vector<Expr>& exprs) { return std::ranges::any_of(exprs, calls_clock); }

bool view_calls_clock(const View& view) {
  if (view.graph) {
    sparql::Tokens tokens(view.graph->text, view.graph->where);
    while (!tokens.at(sparql::TokenKind::end) && !tokens.at("now")) tokens.take();
    return tokens.at("now");
  }
  return std::ranges::any_of(view.selects, [](const Select& select) {
    return any_calls_clock(select.from.conditions) || any_calls_clock(select.group_by) ||
           std::ranges::any_of(select.outputs, calls_clock, &Select::Output::value);
  });
}

bool any_view_calls_clock(Names pending, const File& file) {
  std::set<std::string> seen;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back().text);
    pending.pop_back();
    const auto view = std::ranges::find_if(file.views, [&](const View& one) { return one.name.text == name; });
    if (view == file.views.end() || !seen.insert(name).second) continue;
    if (view_calls_clock(*view)) return true;
    std::ranges::copy(relations_named(*view), std::back_inserter(pending));
  }
  return false;
}

}  // namespace

bool reads_clock(const Rule& rule, const File& file) {
  if (any_calls_clock(rule.premise.conditions) || any_calls_clock(rule.consequence)) return true;
  if (rule.shorthand.filter && calls_clock(*rule.shorthand.filter)) return true;
  return any_view_calls_clock(relations_named(rule), file);
}

bool reads_clock(const Map& map, const File& file) {
  return any_calls_clock(map.left.conditions) || any_calls_clock(map.right.conditions) ||
         any_view_calls_clock(relations_named(map), file);
}

}  // namespace limno::syntax
