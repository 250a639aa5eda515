#pragma once

#include <map>
#include <string>
#include <vector>

#include "rules/expr.h"
#include "rules/sparql/syntax.h"

// A pattern on its way to the IR. It stays one conjunctive query for as long as it can, so that the planner is free to
// order all its joins and to push its filters down.
namespace limno::sparql {

struct Bound {
  ir::ExprPtr term;
  bool certain = true;  // never unbound
};
using Bindings = std::map<std::string, Bound>;

// The answers of `from`, as solutions. Under EXISTS or GRAPH it may also read the atoms of Scope::outer.
struct Block {
  ir::Query from;
  Bindings bindings;

  bool is_certain(const std::string& variable) const;
  bool has_subquery() const;
  void require(ir::ExprPtr condition) { from.conditions.push_back(std::move(condition)); }

  // Keeps the solutions in which `node` can be this term, and binds it.
  void bind(const Node& node, const Bound& bound);
  void join(const Block& other);
};

// The union of one or more blocks.
using Solutions = std::vector<Block>;

// What a pattern takes from the query around it.
struct Scope {
  ir::Query outer;    // all the blocks that it is evaluated once for each answer of
  Bindings fixed;     // what EXISTS substitutes
  ir::ExprPtr graph;  // the name of the active graph; none for the default graph
  // Blocks that it will be joined with, innermost last. Solutions that none of theirs fits may be left out.
  std::vector<const Block*> partners;

  // Holds a variable of `block` to the value that EXISTS gives it, if any.
  void substitute(Block& block, const std::string& variable) const;
  void substitute(Block& block) const;

  // A variable as an expression over `block` sees it. Its term is nullptr if nothing binds it.
  Bound find(const Block& block, const std::string& variable) const;

  Scope beside(const Block& partner) const;
  // For a pattern that is evaluated for each solution of `block`.
  Scope within(const Block& block) const;
};

Node variable_node(std::string name);
ir::ExprPtr constant(std::string term);
ir::ExprPtr equal(ir::ExprPtr left, ir::ExprPtr right);
ir::ExprPtr is_unbound(ir::ExprPtr term);
ir::ExprPtr negation(ir::ExprPtr condition);
ir::ExprPtr any_of(ir::Exprs conditions);
// Equal, or one is unbound.
ir::ExprPtr compatible(const Bound& left, const Bound& right);
// True or false, never null.
ir::ExprPtr has_answer(ir::Query query);

void append(ir::Query& query, const ir::Query& more);

// `atoms`, with all that conditions tie them to, in rising order. Subqueries tie nothing.
enum class Ties : std::uint8_t { equalities, all };
std::vector<ir::VarId> tied_atoms(const ir::Query& query, std::vector<ir::VarId> atoms, Ties ties);

}  // namespace limno::sparql
