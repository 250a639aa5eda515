#include <algorithm>
#include <iterator>
#include <set>

#include "rules/sparql/lower_query.h"

namespace limno::sparql {
namespace {

// A bound expression is copied to wherever its variable is used. One with more nodes than this is stored.
constexpr std::size_t most_inlined_nodes = 16;

using Names = std::set<std::string>;

bool is_call(const Expr& expr, std::string_view name) { return expr.kind == Expr::Kind::call && expr.name == name; }

bool has_exists(const Expr& expr) {
  return expr.kind == Expr::Kind::exists || std::ranges::any_of(expr.args, has_exists);
}

void add_conjuncts(const Expr& expr, std::vector<const Expr*>& conjuncts) {
  if (!is_call(expr, "&&")) return conjuncts.push_back(&expr);
  for (const Expr& arg : expr.args) add_conjuncts(arg, conjuncts);
}

std::vector<const Expr*> filters_of(const Group& group) {
  std::vector<const Expr*> filters;
  for (const Element& element : group.elements) {
    if (element.kind == Element::Kind::filter) add_conjuncts(element.expr, filters);
  }
  return filters;
}

void add_mentioned(const Group& group, Names& names);

// The variables whose values around `expr` can change its result.
void add_mentioned(const Expr& expr, Names& names) {
  if (expr.kind == Expr::Kind::variable) names.insert(expr.name);
  if (expr.pattern) add_mentioned(*expr.pattern, names);
  for (const Expr& arg : expr.args) add_mentioned(arg, names);
}

void add_mentioned(const Group& group, Names& names) {
  const auto add = [&](const Node& node) {
    if (node.is_variable) names.insert(node.text);
  };
  for (const Element& element : group.elements) {
    for (const Triple& triple : element.triples) {
      for (const Node* node : {&triple.subject, &triple.predicate, &triple.object}) add(*node);
    }
    for (const Group& inner : element.groups) add_mentioned(inner, names);
    add(element.node);
    add_mentioned(element.expr, names);
    std::ranges::for_each(element.values.variables, add);
    if (!element.select) continue;
    for (const Select::Output& output : element.select->outputs) add(output.variable);
  }
}

// Takes the filters whose result nothing later in the group can change.
std::vector<const Expr*> take_settled(std::vector<const Expr*>& filters, const std::vector<Node>& in_scope,
                                      const Solutions& solutions) {
  std::vector<const Expr*> settled;
  std::erase_if(filters, [&](const Expr* filter) {
    Names names;
    add_mentioned(*filter, names);
    const bool is_settled = std::ranges::all_of(in_scope, [&](const Node& variable) {
      return !names.contains(variable.text) ||
             std::ranges::all_of(solutions, [&](const Block& block) { return block.is_certain(variable.text); });
    });
    if (is_settled) settled.push_back(filter);
    return is_settled;
  });
  return settled;
}

// The right side of OPTIONAL or MINUS may be narrowed by the left side alone: a solution that fits nothing further out
// still decides what becomes of the left one.
Scope right_of(const Block& left, Scope scope) {
  scope.partners = {&left};
  return scope;
}

std::size_t count_nodes(const ir::Expr& expr) {
  std::size_t nodes = 0;
  ir::walk(expr, [&](const ir::Expr&) { ++nodes; });
  return nodes;
}

}  // namespace

Solutions QueryLowering::group(const Group& group, const Scope& scope) {
  Filters filters = filters_of(group);
  Solutions solutions = elements(group, filters, true, scope);
  return filter(std::move(solutions), filters, scope);
}

Solutions QueryLowering::elements(const Group& group, Filters& filters, bool early, const Scope& scope) {
  const std::vector<Node> in_scope = early && !filters.empty() ? variables_in_scope(group) : std::vector<Node>();
  Solutions solutions(1);
  std::vector<PathStep> waiting;
  // Joins commute, but not with what is built on all that stands before it.
  const auto all_so_far = [&] {
    solutions = triples_.join_steps(std::move(solutions), std::exchange(waiting, {}), scope);
    if (early) {
      const Filters settled = take_settled(filters, in_scope, solutions);
      solutions = filter(std::move(solutions), settled, scope);
    }
    return store_.single(std::move(solutions), scope);
  };
  for (const Element& element : group.elements) {
    if (element.kind == Element::Kind::filter) continue;
    if (element.kind == Element::Kind::optional) {
      solutions = optional(all_so_far(), element.groups.front(), scope);
    } else if (element.kind == Element::Kind::minus) {
      solutions = {minus(all_so_far(), element.groups.front(), scope)};
    } else if (element.kind == Element::Kind::bind) {
      solutions = {extend(all_so_far(), element.node.text, element.expr, scope)};
    } else if (element.kind == Element::Kind::triples) {
      Block triples = triples_.triples(element.triples, waiting, scope);
      // Only on the right is a union joined branch by branch.
      solutions = solutions.size() > 1 && !scope.outer.atoms.empty()
                      ? store_.join(std::move(triples), std::move(solutions), scope)
                      : store_.join(store_.single(std::move(solutions), scope), {std::move(triples)}, scope);
    } else {
      Block left = store_.single(std::move(solutions), scope);
      Solutions right = operand(element, scope.beside(left));
      solutions = store_.join(std::move(left), std::move(right), scope);
    }
  }
  if (early && !waiting.empty()) {
    // Filtered first, the rest of the pattern bounds the paths more closely.
    const Filters settled = take_settled(filters, in_scope, solutions);
    solutions = filter(std::move(solutions), settled, scope);
  }
  return triples_.join_steps(std::move(solutions), std::move(waiting), scope);
}

Solutions QueryLowering::operand(const Element& element, const Scope& scope) {
  if (element.kind == Element::Kind::graph) return graph(element, scope);
  if (element.kind == Element::Kind::values) return {values(element.values, scope)};
  if (element.kind == Element::Kind::select) return subquery(*element.select, scope);
  Solutions solutions;
  for (const Group& branch : element.groups) std::ranges::move(group(branch, scope), std::back_inserter(solutions));
  return solutions;
}

// The pattern is evaluated for each named graph, and only then joined with its name.
Solutions QueryLowering::graph(const Element& element, const Scope& scope) {
  Block named;
  const ir::ExprPtr name = cell(store_.add_atom(named.from, triples_.graph_names()), 0);
  named.bind(element.node, {name});
  scope.substitute(named);
  Scope inner = scope;
  inner.graph = element.node.is_variable ? name : constant(element.node.text);
  append(inner.outer, named.from);
  Solutions solutions = group(element.groups.front(), inner);
  for (Block& block : solutions) block.join(named);
  return solutions;
}

Block QueryLowering::values(const Values& values, const Scope& scope) {
  Stored stored;
  for (const Node& variable : values.variables) stored.variables.push_back({variable.text});
  ir::Constants constants;
  for (const auto& terms : values.rows) {
    std::vector<Value>& row = constants.rows.emplace_back();
    for (std::size_t i = 0; i < terms.size(); ++i) {
      row.push_back(terms[i] ? Value::of_text(*terms[i]) : Value::null({Kind::text}));
      if (!terms[i]) stored.variables[i].certain = false;
    }
  }
  stored.relation = store_.add({std::move(constants)}, stored.variables.size());
  Block block = store_.read(stored);
  scope.substitute(block);
  return block;
}

// The join, and the left solutions that are in none of it.
Solutions QueryLowering::optional(Block left, const Group& pattern, const Scope& scope) {
  if (left.from.atoms.size() > 1 || left.has_subquery()) left = store_.stored({left}, scope);
  Filters filters = filters_of(pattern);
  const Block right = store_.single(elements(pattern, filters, false, right_of(left, scope)), scope);
  Block both = left;
  both.join(right);
  for (const Expr* filter : filters) add_filter(both, *filter, scope);

  const auto added = both.from.conditions.begin() + std::ssize(left.from.conditions);
  left.require(negation(has_answer({right.from.atoms, {added, both.from.conditions.end()}})));
  return {std::move(both), std::move(left)};
}

Block QueryLowering::minus(Block left, const Group& pattern, const Scope& scope) {
  Block right = store_.single(group(pattern, right_of(left, scope)), scope);
  ir::Exprs overlaps;
  bool always_overlaps = false;
  for (const auto& [name, theirs] : right.bindings) {
    const auto ours = left.bindings.find(name);
    if (ours == left.bindings.end()) continue;
    right.require(compatible(ours->second, theirs));
    overlaps.push_back(equal(ours->second.term, theirs.term));
    always_overlaps |= ours->second.certain && theirs.certain;
  }
  if (overlaps.empty()) return left;
  if (!always_overlaps) right.require(any_of(std::move(overlaps)));
  left.require(negation(has_answer(std::move(right.from))));
  return left;
}

Block QueryLowering::extend(Block block, const std::string& variable, const Expr& value, const Scope& scope) {
  const ir::ExprPtr term = lower_term(value, expressions(block, scope));
  const bool certain = value.kind == Expr::Kind::constant ||
                       (value.kind == Expr::Kind::variable && scope.find(block, value.name).certain);
  block.bind(variable_node(variable), {term, certain});
  if (ir::is_deferred(*term) || count_nodes(*term) > most_inlined_nodes) block = store_.stored({block}, scope);
  scope.substitute(block, variable);
  return block;
}

Solutions QueryLowering::filter(Solutions solutions, const Filters& filters, const Scope& scope) {
  // A copy of EXISTS for each block would multiply with every level of nesting.
  if (std::ranges::any_of(filters, [](const Expr* filter) { return has_exists(*filter); }))
    solutions = {store_.single(std::move(solutions), scope)};
  for (Block& block : solutions) {
    for (const Expr* filter : filters) add_filter(block, *filter, scope);
  }
  return solutions;
}

void QueryLowering::add_filter(Block& block, const Expr& filter, const Scope& scope) {
  const ExpressionScope place = expressions(block, scope);
  if (is_call(filter, "=") && !has_exists(filter)) {
    // Where nothing else ties the two sides, a key spares their product.
    const ir::ExprPtr left = lower_term(filter.args[0], place), right = lower_term(filter.args[1], place);
    ir::Query around = scope.outer;
    append(around, block.from);
    const std::vector<ir::VarId> near = tied_atoms(around, ir::free_variables(*left), Ties::equalities);
    if (!near.empty() && !std::ranges::includes(near, ir::free_variables(*right)))
      block.require(equal(value_key(left), value_key(right)));
  }
  for (ir::ExprPtr& condition : lower_filter(filter, place)) block.require(std::move(condition));
}

ir::ExprPtr QueryLowering::exists(const Group& pattern, const Scope& scope) {
  Solutions solutions = group(pattern, scope);
  // OPTIONAL puts its right side in two blocks, which nesting would double again and again.
  const auto subqueries = std::ranges::count_if(solutions, &Block::has_subquery);
  if (subqueries > 1) solutions = {store_.read(store_.distinct(store_.store(solutions, {}, scope)))};
  ir::Exprs ways;
  for (Block& block : solutions) ways.push_back(has_answer(std::move(block.from)));
  return any_of(std::move(ways));
}

ExpressionScope QueryLowering::expressions(const Block& block, const Scope& scope) {
  return {.variable = [&](const std::string& name) { return scope.find(block, name).term; },
          .exists = [&](const Expr& expr) { return exists(*expr.pattern, scope.within(block)); },
          .aggregate = [&](const Expr& expr) { return block.bindings.at(aggregates_.at(&expr)).term; },
          .now = now_,
          .base = query_.base};
}

}  // namespace limno::sparql
