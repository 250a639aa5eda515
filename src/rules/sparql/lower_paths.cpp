#include <algorithm>
#include <iterator>

#include "rules/sparql/lower_triples.h"

namespace limno::sparql {
namespace {

bool is_repetition(const Path& path) {
  return path.kind == Path::Kind::zero_or_one || path.kind == Path::Kind::zero_or_more ||
         path.kind == Path::Kind::one_or_more;
}

// Whether it leads from any term to itself, even one that the graph lacks. A sequence does not: the variables between
// its parts stand only for nodes of the graph.
bool stays_anywhere(const Path& path) {
  if (path.kind == Path::Kind::zero_or_one || path.kind == Path::Kind::zero_or_more) return true;
  return path.kind != Path::Kind::sequence && std::ranges::any_of(path.parts, stays_anywhere);
}

// The block in which an end of a path is known to be bound, or null.
const Block* partner_with(const Node& end, const Scope& scope) {
  const auto found = std::find_if(scope.partners.rbegin(), scope.partners.rend(),
                                  [&](const Block* partner) { return partner->is_certain(end.text); });
  return found == scope.partners.rend() ? nullptr : *found;
}

const Bound* fixed_value(const Node& end, const Scope& scope) {
  const auto found = scope.fixed.find(end.text);
  return found == scope.fixed.end() ? nullptr : &found->second;
}

// 2 for a constant, 1 for a variable that the rest of the query bounds, and else 0.
int narrowness(const Node& end, const Scope& scope) {
  if (!end.is_variable) return 2;
  const Bound* fixed = fixed_value(end, scope);
  return (fixed != nullptr && fixed->certain) || partner_with(end, scope) != nullptr ? 1 : 0;
}

Block staying_at(const PathStep& step, const ir::ExprPtr& term, Block block = {}) {
  block.bind(step.from, {term});
  block.bind(step.to, {term});
  return block;
}

}  // namespace

Solutions TripleLowering::join_steps(Solutions solutions, std::vector<PathStep> steps, const Scope& scope) {
  while (!steps.empty()) {
    Block joined = store_.single(std::move(solutions), scope);
    const Scope beside = scope.beside(joined);
    const auto next = std::ranges::max_element(steps, {}, [&](const PathStep& step) {
      return std::max(narrowness(step.from, beside), narrowness(step.to, beside));
    });
    Solutions pairs = path(*next, beside);
    steps.erase(next);
    solutions = store_.join(std::move(joined), std::move(pairs), scope);
  }
  return solutions;
}

Solutions TripleLowering::path(const PathStep& step, const Scope& scope) {
  if (step.path->kind == Path::Kind::alternative) return alternatives(step, scope);
  if (step.path->kind == Path::Kind::negated) return negated(step, scope);
  if (is_repetition(*step.path)) return repeated(step, scope);
  std::vector<Triple> patterns;
  std::vector<PathStep> waiting;
  expand(step, patterns, waiting);
  Block plain = join_triples(std::move(patterns), scope);
  return join_steps({std::move(plain)}, std::move(waiting), scope);
}

Solutions TripleLowering::alternatives(const PathStep& step, const Scope& scope) {
  Solutions solutions;
  Predicates links{.negated = false};
  for (const Path& part : step.path->parts) {
    // Links share one scan, but one that is written twice matches twice.
    if (part.kind == Path::Kind::link && std::ranges::find(links.terms, part.iri) == links.terms.end()) {
      links.terms.push_back(part.iri);
    } else {
      std::ranges::move(path({step.from, step.to, &part}, scope), std::back_inserter(solutions));
    }
  }
  if (!links.terms.empty()) solutions.push_back(edge(step.from, links, step.to, scope));
  return solutions;
}

Solutions TripleLowering::negated(const PathStep& step, const Scope& scope) {
  Predicates forward, backward;
  for (const Path& part : step.path->parts) {
    if (part.kind == Path::Kind::link) {
      forward.terms.push_back(part.iri);
    } else {
      backward.terms.push_back(part.parts.front().iri);
    }
  }
  Solutions solutions;
  if (!forward.terms.empty() || backward.terms.empty()) solutions.push_back(edge(step.from, forward, step.to, scope));
  if (!backward.terms.empty()) solutions.push_back(edge(step.to, backward, step.from, scope));
  return solutions;
}

// A relation that holds all the terms that an end of a path can usefully be.
std::optional<ir::RelationId> TripleLowering::values_at(const Node& end, const Scope& scope) {
  if (!end.is_variable) return store_.add({ir::Constants{{{Value::of_text(end.text)}}}}, 1);
  if (const Bound* fixed = fixed_value(end, scope); fixed != nullptr && fixed->certain)
    return store_.values_of({fixed->term}, scope.outer);
  const Block* partner = partner_with(end, scope);
  if (partner == nullptr) return std::nullopt;
  ir::Query around = scope.outer;
  append(around, partner->from);
  return store_.values_of({partner->bindings.at(end.text).term}, around);
}

// The `?`, `*` and `+` paths, which give each pair once.
Solutions TripleLowering::repeated(const PathStep& step, const Scope& scope) {
  const bool may_stay = stays_anywhere(*step.path);
  bool may_repeat = false;
  const Path* part = step.path;
  for (; is_repetition(*part); part = &part->parts.front()) may_repeat |= part->kind != Path::Kind::zero_or_one;

  // The edges do not depend on the solution around them, only on the active graph.
  const Scope alone{.outer = scope.outer, .graph = scope.graph};
  const Node from = variable_node(store_.hidden_variable()), to = variable_node(store_.hidden_variable());
  Stored pairs = store_.store(path({from, to, part}, alone), {from.text, to.text}, alone);

  const int at_start = narrowness(step.from, scope), at_end = narrowness(step.to, scope);
  const auto starts = at_start >= at_end ? values_at(step.from, scope) : std::nullopt;
  const auto ends = at_end >= at_start ? values_at(step.to, scope) : std::nullopt;
  if (may_repeat) {
    pairs.relation = store_.add({ir::Closure{pairs.relation, starts, ends}}, 2 + pairs.parameters.size());
  } else {
    pairs = store_.distinct(std::move(pairs));
  }

  Solutions solutions = may_stay ? zero_length(step, starts ? starts : ends, scope) : Solutions();
  Block& moved = solutions.emplace_back(store_.read(pairs));
  const Bindings found = std::exchange(moved.bindings, {});
  moved.bind(step.from, found.at(from.text));
  moved.bind(step.to, found.at(to.text));
  if (may_stay) moved.require(negation(equal(found.at(from.text).term, found.at(to.text).term)));
  for (Block& block : solutions) scope.substitute(block);
  return solutions;
}

// A constant leads to itself, and so does what EXISTS substitutes. Between two variables only nodes of the graph do.
Solutions TripleLowering::zero_length(const PathStep& step, std::optional<ir::RelationId> candidates,
                                      const Scope& scope) {
  for (const Node* end : {&step.from, &step.to}) {
    if (!end->is_variable) return {staying_at(step, constant(end->text))};
  }
  Solutions solutions;
  Block open;
  for (const Node* end : {&step.from, &step.to}) {
    const Bound* fixed = fixed_value(*end, scope);
    if (fixed == nullptr) continue;
    solutions.push_back(staying_at(step, fixed->term, open));
    if (fixed->certain) return solutions;
    solutions.back().require(negation(is_unbound(fixed->term)));
    open.require(is_unbound(fixed->term));
  }
  open.join(nodes(step.from, candidates, scope));
  if (step.to.text != step.from.text) open.bind(step.to, open.bindings.at(step.from.text));
  solutions.push_back(std::move(open));
  return solutions;
}

// Binds `node` to each subject and object of the active graph, or to those among the candidates.
Block TripleLowering::nodes(const Node& node, std::optional<ir::RelationId> candidates, const Scope& scope) {
  Solutions places;
  for (const ColumnId column : {subject_column, object_column}) {
    Block& place = places.emplace_back();
    place.bind(node, {cell(add_triple(place, {}, scope), column)});
  }
  if (!candidates) {
    Stored all = store_.distinct(store_.store(places, {node.text}, scope));
    all.relation = store_.untraced(all.relation);
    return store_.read(all);
  }
  Block block;
  const Bound candidate{cell(store_.add_atom(block.from, *candidates), 0)};
  block.bind(node, candidate);
  ir::Exprs occurs;
  for (Block& place : places) {
    place.bind(node, candidate);
    occurs.push_back(has_answer(std::move(place.from)));
  }
  block.require(any_of(std::move(occurs)));
  return block;
}

}  // namespace limno::sparql
