#include "workspace/compare_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <map>

#include "rules/sparql/graph_view.h"

namespace limno {
namespace {

// A view's words, without their layout.
using Words = std::vector<std::string>;

void add_atoms(Words& words, const syntax::Query& query) {
  words.push_back(fmt::format("{} {}", query.atoms.size(), query.conditions.size()));
  for (const syntax::Atom& atom : query.atoms) words.insert(words.end(), {atom.relation.text, atom.variable.text});
}

void add_expr(Words& words, const syntax::Expr& root) {
  syntax::walk(root, [&](const syntax::Expr& expr) {
    words.push_back(fmt::format("{} {} {} {}", fmt::underlying(expr.node), fmt::underlying(expr.op),
                                fmt::underlying(expr.kind), expr.args.size()));
    words.insert(words.end(), {expr.name.text, expr.member.text, to_text(expr.value)});
    add_atoms(words, expr.query);
  });
}

Words words_of(const syntax::View& view) {
  Words words;
  if (view.graph) {
    for (const syntax::Name& source : view.graph->sources) words.push_back(source.text);
    words.push_back(view.graph->text);
  }
  for (const syntax::Select& select : view.selects) {
    words.emplace_back(select.distinct ? "select distinct" : "select");
    for (const syntax::Select::Output& output : select.outputs) {
      words.push_back(output.name.text);
      add_expr(words, output.value);
    }
    add_atoms(words, select.from);
    for (const syntax::Expr& condition : select.from.conditions) add_expr(words, condition);
    for (const syntax::Expr& key : select.group_by) add_expr(words, key);
  }
  return words;
}

std::map<std::string, Words> views_read(const syntax::File& file, const std::string& rule_name) {
  const auto name_of = [](const auto& statement) -> const std::string& { return statement.name.text; };
  std::map<std::string, Words> views;
  const auto rule = std::ranges::find(file.rules, rule_name, name_of);
  if (rule == file.rules.end()) return views;
  for (syntax::Names left = syntax::relations_named(*rule); !left.empty();) {
    const auto view = std::ranges::find(file.views, left.back().text, name_of);
    left.pop_back();
    if (view == file.views.end() || !views.emplace(view->name.text, words_of(*view)).second) continue;
    const syntax::Names more = syntax::relations_named(*view);
    left.insert(left.end(), more.begin(), more.end());
  }
  return views;
}

struct ListedViolation {
  std::size_t batch = 0, at = 0;
};

std::strong_ordering order_of(const std::vector<NumberedViolations>& left, ListedViolation a,
                              const std::vector<NumberedViolations>& right, ListedViolation b) {
  return std::lexicographical_compare_three_way(
      left[a.batch].numbers.begin(), left[a.batch].numbers.end(), right[b.batch].numbers.begin(),
      right[b.batch].numbers.end(),
      [&](const Buffer<RowId>& x, const Buffer<RowId>& y) { return x[a.at] <=> y[b.at]; });
}

std::vector<ListedViolation> by_numbers(const std::vector<NumberedViolations>& list) {
  std::vector<ListedViolation> all;
  for (std::size_t batch = 0; batch < list.size(); ++batch) {
    for (std::size_t at = 0; at < list[batch].size; ++at) all.push_back({batch, at});
  }
  std::ranges::sort(all, [&](ListedViolation a, ListedViolation b) { return std::is_lt(order_of(list, a, list, b)); });
  return all;
}

void keep_only(std::vector<NumberedViolations>& list, std::vector<ListedViolation> kept) {
  std::ranges::sort(kept, {}, [](ListedViolation one) { return std::pair(one.batch, one.at); });
  for (NumberedViolations& some : list) some.size = 0;
  for (const ListedViolation one : kept) {
    NumberedViolations& some = list[one.batch];
    for (Buffer<RowId>& numbers : some.numbers) numbers[some.size] = numbers[one.at];
    ++some.size;
  }
  for (NumberedViolations& some : list) {
    for (Buffer<RowId>& numbers : some.numbers) numbers.resize(some.size);
  }
  std::erase_if(list, [](const NumberedViolations& some) { return some.size == 0; });
}

}  // namespace

bool read_same_views(const syntax::File& before, const syntax::File& after, const std::string& rule) {
  return views_read(before, rule) == views_read(after, rule);
}

std::size_t cancel_common(std::vector<NumberedViolations>& before, std::vector<NumberedViolations>& after) {
  const std::vector<ListedViolation> old_ones = by_numbers(before), new_ones = by_numbers(after);
  std::vector<ListedViolation> gone, come;
  auto a = old_ones.begin(), b = new_ones.begin();
  while (a != old_ones.end() && b != new_ones.end()) {
    const std::strong_ordering order = order_of(before, *a, after, *b);
    if (std::is_lt(order)) gone.push_back(*a);
    if (std::is_gt(order)) come.push_back(*b);
    if (std::is_lteq(order)) ++a;
    if (std::is_gteq(order)) ++b;
  }
  gone.insert(gone.end(), a, old_ones.end());
  come.insert(come.end(), b, new_ones.end());
  const std::size_t common = old_ones.size() - gone.size();
  keep_only(before, std::move(gone));
  keep_only(after, std::move(come));
  return common;
}

}  // namespace limno
