#include <fmt/format.h>

#include <algorithm>

#include "rules/sparql/parser.h"

namespace limno::sparql {
namespace {

bool has(const std::vector<Node>& variables, const std::string& name) {
  return std::ranges::find(variables, name, &Node::text) != variables.end();
}

void add(std::vector<Node>& variables, const Node& node) {
  if (node.is_variable && !is_hidden(node.text) && !has(variables, node.text)) variables.push_back(node);
}

void add(std::vector<Node>& variables, const Group& group) {
  for (const Element& element : group.elements) {
    if (element.kind == Element::Kind::minus) continue;
    for (const Triple& triple : element.triples) {
      for (const Node* node : {&triple.subject, &triple.predicate, &triple.object}) add(variables, *node);
    }
    add(variables, element.node);
    for (const Group& inner : element.groups) add(variables, inner);
    for (const Node& variable : element.values.variables) add(variables, variable);
    if (!element.select) continue;
    for (const Select::Output& output : element.select->outputs) add(variables, output.variable);
  }
}

bool has_aggregate(const Expr& expr) {
  return expr.kind == Expr::Kind::aggregate || std::ranges::any_of(expr.args, has_aggregate);
}

bool is_grouped(const Select& select) {
  const auto aggregates = [](const Select::Output& output) { return output.value && has_aggregate(*output.value); };
  return !select.group_by.empty() || std::ranges::any_of(select.outputs, aggregates) ||
         std::ranges::any_of(select.having, has_aggregate) ||
         std::ranges::any_of(select.order_by, has_aggregate, &Select::OrderKey::value);
}

void require_key(const std::string& variable, const SourceRange& where, const std::vector<Node>& keys) {
  if (has(keys, variable)) return;
  throw Error({.code = "ungrouped",
               .where = where,
               .message = fmt::format("?{} can differ between the solutions of a group", variable),
               .hint = fmt::format("add it to GROUP BY, or put it in an aggregate such as SAMPLE(?{})", variable)});
}

void require_keys(const Expr& expr, const std::vector<Node>& keys) {
  if (expr.kind == Expr::Kind::aggregate) return;
  if (expr.kind == Expr::Kind::variable) require_key(expr.name, expr.where, keys);
  for (const Expr& arg : expr.args) require_keys(arg, keys);
}

// The variables that have one value for each group.
std::vector<Node> keys_of(const Select& select) {
  std::vector<Node> keys;
  std::vector<Node> taken = variables_in_scope(select.pattern);
  for (const auto& [value, variable] : select.group_by) {
    const bool is_variable = value.kind == Expr::Kind::variable;
    if (variable && !(is_variable && value.name == variable->text)) {
      require_unbound(*variable, taken);
      add(taken, *variable);
      add(keys, *variable);
    } else if (is_variable) {
      add(keys, Node{true, value.name, value.where});
    }
  }
  return keys;
}

// A variable that grouping has dropped, or that SELECT has yet to assign, would be unbound without a word.
void require_visible(const Expr& expr, const Select& select, const std::vector<Node>& in_pattern,
                     const std::vector<Node>& visible) {
  if (expr.kind == Expr::Kind::aggregate) return;
  for (const Expr& arg : expr.args) require_visible(arg, select, in_pattern, visible);
  if (expr.kind != Expr::Kind::variable || has(visible, expr.name)) return;
  if (has(in_pattern, expr.name)) require_key(expr.name, expr.where, visible);
  const auto assigns = [&](const Select::Output& output) { return output.value && output.variable.text == expr.name; };
  if (std::ranges::none_of(select.outputs, assigns)) return;
  throw Error({.code = "ungrouped",
               .where = expr.where,
               .message = fmt::format("HAVING is tested before SELECT assigns ?{}", expr.name),
               .hint = "write its expression here again, as in HAVING (COUNT(*) > 1)"});
}

}  // namespace

std::vector<Node> variables_in_scope(const Group& group) {
  std::vector<Node> variables;
  add(variables, group);
  return variables;
}

void require_unbound(const Node& variable, const std::vector<Node>& bound) {
  if (!has(bound, variable.text)) return;
  throw Error({.code = "duplicate-name",
               .where = variable.where,
               .message = fmt::format("?{} is already in use, so AS cannot assign it", variable.text),
               .hint = "choose a new name; to test a value, use FILTER"});
}

void settle_scope(Select& select) {
  select.grouped = is_grouped(select);
  if (select.star && select.grouped) {
    throw Error({.code = "ungrouped",
                 .where = select.where,
                 .message = "a query that groups cannot SELECT *",
                 .hint = "list the keys and aggregates"});
  }
  // Only the keys outlast grouping.
  const std::vector<Node> in_pattern = variables_in_scope(select.pattern);
  std::vector<Node> visible = select.grouped ? keys_of(select) : in_pattern;
  for (const Expr& condition : select.having) require_visible(condition, select, in_pattern, visible);
  if (select.values) {
    for (const Node& variable : select.values->variables) add(visible, variable);
  }
  if (select.star) {
    for (Node& variable : visible) select.outputs.push_back({.variable = std::move(variable)});
    return;
  }

  std::vector<Node> selected;
  std::vector<Select::Output> outputs;
  for (Select::Output& output : select.outputs) {
    if (output.value) {
      if (select.grouped) require_keys(*output.value, visible);
      require_unbound(output.variable, visible);
      require_unbound(output.variable, selected);
      add(visible, output.variable);
    } else if (select.grouped) {
      require_key(output.variable.text, output.variable.where, visible);
    }
    if (has(selected, output.variable.text)) continue;
    selected.push_back(output.variable);
    outputs.push_back(std::move(output));
  }
  select.outputs = std::move(outputs);
  for (const Select::OrderKey& key : select.order_by) require_visible(key.value, select, in_pattern, visible);
}

}  // namespace limno::sparql
