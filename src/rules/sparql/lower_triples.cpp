#include "rules/sparql/lower_triples.h"

#include <algorithm>
#include <array>

namespace limno::sparql {

ir::RelationId TripleLowering::graph_names() {
  if (!graph_names_) {
    ir::Query named;
    const ir::ExprPtr name = cell(store_.add_atom(named, graph_), graph_column);
    named.conditions.push_back(negation(is_unbound(name)));
    graph_names_ = store_.values_of({name}, named);
  }
  return *graph_names_;
}

// Adds an atom for a triple of the active graph. Its first three columns are those of a graph.
ir::VarId TripleLowering::add_triple(Block& block, const Predicates& predicates, const Scope& scope) {
  const auto add_statement = [&](ir::Query& query) {
    const ir::VarId atom = store_.add_atom(query, graph_);
    if (predicates.terms.empty()) return atom;
    ir::Exprs args = {cell(atom, predicate_column)};
    for (const std::string& term : predicates.terms) args.push_back(constant(term));
    const ir::ExprPtr listed = ir::condition(args.size() == 2 ? ir::Op::equal : ir::Op::in, args);
    query.conditions.push_back(predicates.negated ? negation(listed) : listed);
    return atom;
  };

  if (!scope.graph && facts_.has_named_graphs && !facts_.separate_graphs) {
    const auto [place, is_new] = merged_.try_emplace(predicates);
    if (is_new) {
      ir::Select merge{.distinct = true};
      const ir::VarId atom = add_statement(merge.from);
      merge.outputs = {cell(atom, subject_column), cell(atom, predicate_column), cell(atom, object_column)};
      place->second = store_.add({std::move(merge)});
    }
    return store_.add_atom(block.from, place->second);
  }
  const ir::VarId atom = add_statement(block.from);
  if (scope.graph) {
    block.require(equal(cell(atom, graph_column), scope.graph));
  } else if (facts_.has_named_graphs) {
    block.require(is_unbound(cell(atom, graph_column)));
  }
  return atom;
}

Block TripleLowering::edge(const Node& from, const Predicates& predicates, const Node& to, const Scope& scope) {
  Block block;
  const ir::VarId atom = add_triple(block, predicates, scope);
  block.bind(from, {cell(atom, subject_column)});
  block.bind(to, {cell(atom, object_column)});
  scope.substitute(block);
  return block;
}

// The planner chooses the order. This one matters only where a long join is cut into parts, which should be no
// products.
Block TripleLowering::join_triples(std::vector<Triple> patterns, const Scope& scope) {
  Block joined;
  const auto is_tied = [&](const Triple& pattern) {
    return std::ranges::any_of(std::array{&pattern.subject, &pattern.predicate, &pattern.object},
                               [&](const Node* node) { return node->is_variable && joined.is_certain(node->text); });
  };
  for (auto next = patterns.begin(); next != patterns.end(); ++next) {
    if (const auto tied = std::find_if(next, patterns.end(), is_tied); tied != patterns.end())
      std::rotate(next, tied, tied + 1);
    Block block;
    const Node& predicate = next->predicate;
    const ir::VarId atom =
        add_triple(block, predicate.is_variable ? Predicates() : Predicates{{predicate.text}, false}, scope);
    block.bind(next->subject, {cell(atom, subject_column)});
    if (predicate.is_variable) block.bind(predicate, {cell(atom, predicate_column)});
    block.bind(next->object, {cell(atom, object_column)});
    joined = std::move(store_.join(std::move(joined), {std::move(block)}, scope).front());
  }
  scope.substitute(joined);
  return joined;
}

void TripleLowering::expand(const PathStep& step, std::vector<Triple>& patterns, std::vector<PathStep>& waiting) {
  const Path& path = *step.path;
  if (path.kind == Path::Kind::link) {
    patterns.push_back({step.from, {.text = path.iri}, step.to});
  } else if (path.kind == Path::Kind::inverse) {
    expand({step.to, step.from, &path.parts.front()}, patterns, waiting);
  } else if (path.kind == Path::Kind::sequence) {
    Node from = step.from;
    for (const Path& part : path.parts) {
      const Node to = &part == &path.parts.back() ? step.to : variable_node(store_.hidden_variable());
      expand({from, to, &part}, patterns, waiting);
      from = to;
    }
  } else {
    waiting.push_back(step);
  }
}

Block TripleLowering::triples(const std::vector<Triple>& patterns, std::vector<PathStep>& waiting, const Scope& scope) {
  std::vector<Triple> plain;
  for (const Triple& pattern : patterns) {
    if (pattern.path) {
      expand({pattern.subject, pattern.object, &*pattern.path}, plain, waiting);
    } else {
      plain.push_back(pattern);
    }
  }
  return join_triples(std::move(plain), scope);
}

}  // namespace limno::sparql
