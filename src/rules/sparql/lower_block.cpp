#include "rules/sparql/lower_block.h"

#include <algorithm>
#include <set>

namespace limno::sparql {
namespace {

using ir::Op;

// The term of a variable that two compatible solutions both have.
Bound either(const Bound& first, const Bound& second) {
  if (first.certain) return first;
  if (second.certain) return second;
  return {ir::call(Op::coalesce, {Kind::text}, {first.term, second.term}), false};
}

}  // namespace

bool Block::is_certain(const std::string& variable) const {
  const auto found = bindings.find(variable);
  return found != bindings.end() && found->second.certain;
}

bool Block::has_subquery() const {
  return std::ranges::any_of(from.conditions, [](const ir::ExprPtr& condition) { return ir::is_deferred(*condition); });
}

void Block::bind(const Node& node, const Bound& bound) {
  if (!node.is_variable) return require(equal(bound.term, constant(node.text)));
  const auto [place, is_new] = bindings.try_emplace(node.text, bound);
  if (is_new) return;
  require(compatible(place->second, bound));
  place->second = either(place->second, bound);
}

void Block::join(const Block& other) {
  append(from, other.from);
  for (const auto& [name, bound] : other.bindings) bind(variable_node(name), bound);
}

void Scope::substitute(Block& block, const std::string& variable) const {
  const auto own = block.bindings.find(variable);
  const auto given = fixed.find(variable);
  if (own != block.bindings.end() && given != fixed.end()) block.require(compatible(own->second, given->second));
}

void Scope::substitute(Block& block) const {
  for (const auto& binding : block.bindings) substitute(block, binding.first);
}

Bound Scope::find(const Block& block, const std::string& variable) const {
  const auto own = block.bindings.find(variable);
  const auto given = fixed.find(variable);
  if (own == block.bindings.end()) return given == fixed.end() ? Bound{nullptr, false} : given->second;
  return given == fixed.end() ? own->second : either(own->second, given->second);
}

Scope Scope::beside(const Block& partner) const {
  Scope scope = *this;
  scope.partners.push_back(&partner);
  return scope;
}

Scope Scope::within(const Block& block) const {
  Scope scope{.outer = outer, .fixed = fixed, .graph = graph};
  append(scope.outer, block.from);
  for (const auto& binding : block.bindings) scope.fixed[binding.first] = find(block, binding.first);
  return scope;
}

Node variable_node(std::string name) { return {.is_variable = true, .text = std::move(name)}; }
ir::ExprPtr constant(std::string term) { return ir::literal(Value::of_text(std::move(term))); }
ir::ExprPtr is_unbound(ir::ExprPtr term) { return ir::condition(Op::is_null, {std::move(term)}); }
ir::ExprPtr negation(ir::ExprPtr condition) { return ir::condition(Op::negation, {std::move(condition)}); }

ir::ExprPtr equal(ir::ExprPtr left, ir::ExprPtr right) {
  return ir::condition(Op::equal, {std::move(left), std::move(right)});
}

ir::ExprPtr any_of(ir::Exprs conditions) {
  if (conditions.empty()) return ir::literal(Value::boolean(false));
  return conditions.size() == 1 ? conditions.front() : ir::condition(Op::any, std::move(conditions));
}

ir::ExprPtr compatible(const Bound& left, const Bound& right) {
  ir::Exprs ways;
  if (!left.certain) ways.push_back(is_unbound(left.term));
  if (!right.certain) ways.push_back(is_unbound(right.term));
  ways.push_back(equal(left.term, right.term));
  return any_of(std::move(ways));
}

ir::ExprPtr has_answer(ir::Query query) {
  if (!query.atoms.empty()) {
    return ir::make(
        {.op = Op::exists, .type = {Kind::boolean}, .query = std::make_shared<const ir::Query>(std::move(query))});
  }
  if (query.conditions.empty()) return ir::literal(Value::boolean(true));
  return negation(ir::condition(Op::is_not_true, {ir::condition(Op::all, std::move(query.conditions))}));
}

void append(ir::Query& query, const ir::Query& more) {
  query.atoms.insert(query.atoms.end(), more.atoms.begin(), more.atoms.end());
  query.conditions.insert(query.conditions.end(), more.conditions.begin(), more.conditions.end());
}

std::vector<ir::VarId> tied_atoms(const ir::Query& query, std::vector<ir::VarId> atoms, Ties ties) {
  std::vector<std::vector<ir::VarId>> links;
  for (const ir::ExprPtr& condition : query.conditions) {
    const bool is_equality = condition->op == Op::equal || condition->op == Op::same_value;
    if ((is_equality || ties == Ties::all) && !ir::is_deferred(*condition))
      links.push_back(ir::free_variables(*condition));
  }
  std::set<ir::VarId> found(atoms.begin(), atoms.end());
  while (!atoms.empty()) {
    const ir::VarId atom = atoms.back();
    atoms.pop_back();
    for (const std::vector<ir::VarId>& link : links) {
      if (!std::ranges::binary_search(link, atom)) continue;
      for (const ir::VarId other : link) {
        if (found.insert(other).second) atoms.push_back(other);
      }
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace limno::sparql
