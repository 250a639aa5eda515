#include "workspace/compare_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <map>

#include "engine/delta/views/layout.h"
#include "engine/delta/views/rows.h"
#include "engine/detect.h"
#include "engine/view.h"
#include "rules/match_call.h"
#include "rules/print.h"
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
  syntax::Names left;
  if (const auto rule = std::ranges::find(file.rules, rule_name, name_of); rule != file.rules.end()) {
    left = syntax::relations_named(*rule);
  } else if (const auto map = std::ranges::find(file.maps, rule_name, name_of); map != file.maps.end()) {
    left = syntax::relations_named(*map);
  }
  while (!left.empty()) {
    const auto view = std::ranges::find(file.views, left.back().text, name_of);
    left.pop_back();
    if (view == file.views.end() || !views.emplace(view->name.text, words_of(*view)).second) continue;
    const syntax::Names more = syntax::relations_named(*view);
    left.insert(left.end(), more.begin(), more.end());
  }
  return views;
}

ir::Exprs beyond_premise(const ir::Rule& rule) {
  ir::Exprs all = rule.consequence;
  for (const ir::Rule::Breach& breach : rule.breaches)
    all.insert(all.end(), breach.conditions.begin(), breach.conditions.end());
  return all;
}

std::string types_of(const Schema& schema) {
  std::string text;
  for (const Field& field : schema) {
    const Type type = field.mostly.value_or(field.type);
    text += fmt::format(" {} {} {} {}", field.name, kind_name(field.type.kind), kind_name(type.kind), type.scale);
  }
  return text;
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

std::vector<ir::RelationId> relations_beneath(const ir::Program& program, const ir::Rule& rule) {
  std::vector<ir::RelationId> found = relations_read(rule.premise, beyond_premise(rule));
  for (std::size_t next = 0; next < found.size(); ++next) {
    const ir::Relation& relation = program.relations[found[next]];
    if (relation.is_source()) continue;
    for (const auto& read : views::reads_of(relation, program)) {
      if (std::ranges::count(found, read.first) == 0) found.push_back(read.first);
    }
  }
  return found;
}

std::string signature_of(const ir::Program& program, const ir::Rule& rule) {
  const ir::Naming naming = ir::naming_of(program, rule);
  std::string text = ir::print(rule.premise.conditions, naming) + " -> " + ir::print(rule.consequence, naming);
  for (const std::string& finding : rule.schema_findings) text += '\n' + finding;
  const auto add_models = [&](const ir::ExprPtr& expr) {
    ir::walk(*expr, [&](const ir::Expr& node) {
      if (node.match) text += '\n' + node.match->identity;
    });
  };
  std::ranges::for_each(rule.premise.conditions, add_models);
  std::ranges::for_each(beyond_premise(rule), add_models);
  for (const ir::RelationId id : relations_beneath(program, rule)) {
    const ir::Relation& relation = program.relations[id];
    if (!relation.name.empty()) text += '\n' + relation.name + types_of(relation.schema);
    for (const ir::Select& select : relation.selects) views::for_each_expr(select, add_models);
  }
  return text;
}

bool range_over_same_sources(const ir::Program& a_program, const ir::Rule& a, const ir::Program& b_program,
                             const ir::Rule& b) {
  return std::ranges::equal(a.premise.atoms, b.premise.atoms, [&](const ir::Atom& x, const ir::Atom& y) {
    const ir::Relation &one = a_program.relations[x.relation], &other = b_program.relations[y.relation];
    return one.is_source() && other.is_source() && one.name == other.name;
  });
}

bool has_only_mirrored_pairs(const ir::Rule& rule, const RuleState& state) {
  return state.violations == 0 || (state.self_pairs == 0 && rule.schema_findings.empty() && is_symmetric(rule));
}

bool have_same_rows(const Table& a, const Table& b, const Context& context) {
  if (a.rows != b.rows) return false;
  for (RowId row = 0; row < a.rows; ++row) {
    if (row % morsel_rows == 0) context.check_cancelled();
    const auto is_same = [&](const ColumnPtr& x, const ColumnPtr& y) { return views::is_same_cell(*x, row, *y, row); };
    if (a.origins.number(row) != b.origins.number(row) || !std::ranges::equal(a.columns, b.columns, is_same))
      return false;
  }
  return true;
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
