#include "engine/delta/walk/route.h"

#include <algorithm>
#include <set>

#include "rules/match_call.h"

namespace limno::probing {
namespace {

// The subqueries in `expr` that are in no other, each once.
void find_subqueries(const ir::Expr& expr, std::vector<const ir::Expr*>& found) {
  if (!expr.query) {
    for (const ir::ExprPtr& arg : expr.args) find_subqueries(*arg, found);
  } else if (std::ranges::none_of(
                 found, [&](auto* known) { return known->query == expr.query && known->args == expr.args; })) {
    found.push_back(&expr);
  }
}

class Router {
 public:
  Router(Route& route, const ir::Program& program) : route_(route), program_(program) {}

  Scope scope_of(const ir::Query& query, std::span<const ir::Exprs> alternatives, const ir::Exprs& outputs) {
    Scope scope;
    const std::size_t outer = atoms_.size();
    for (const ir::Atom& atom : query.atoms) {
      scope.nodes.push_back(route_.relations.size());
      nodes_.push_back(route_.relations.size());
      atoms_.push_back(atom);
      route_.relations.push_back(atom.relation);
      route_.columns[atom.relation];
    }
    std::vector<const ir::Expr*> subqueries;
    const auto read = [&](const ir::Exprs& exprs) {
      for (const ir::ExprPtr& expr : exprs) {
        note_columns(*expr);
        find_subqueries(*expr, subqueries);
      }
    };
    read(query.conditions);
    read(outputs);
    for (std::size_t i = 0; i < std::max<std::size_t>(alternatives.size(), 1); ++i) {
      ir::Exprs conditions = query.conditions;
      if (!alternatives.empty()) {
        read(alternatives[i]);
        conditions.insert(conditions.end(), alternatives[i].begin(), alternatives[i].end());
      }
      for (const Facts& facts : cases_of(conditions, atoms_, program_)) scope.cases.push_back(span_ties(facts, outer));
    }
    for (const ir::Expr* subquery : subqueries)
      scope.subqueries.push_back(scope_of(*subquery->query, {}, subquery->args));
    atoms_.resize(outer);
    nodes_.resize(outer);
    return scope;
  }

 private:
  void note_columns(const ir::Expr& expr) {
    if (expr.query) return;
    if (ir::reads_cell(expr.op)) {
      const auto atom = std::ranges::find(atoms_.rbegin(), atoms_.rend(), expr.var, &ir::Atom::var);
      route_.columns[atom->relation].push_back(expr.column);
    }
    for (const ir::ExprPtr& arg : expr.args) note_columns(*arg);
    if (!expr.match) return;
    for (const ir::MatchCall::Documents& documents : expr.match->corpus) {
      route_.weighs_whole_columns = true;
      atoms_.push_back(documents.atom);
      for (const ir::ExprPtr& text : documents.texts) note_columns(*text);
      atoms_.pop_back();
    }
  }

  // Prim's method, from the first `outer` atoms. An atom that is tied to none hangs from the first of all.
  std::vector<Step> span_ties(const Facts& facts, std::size_t outer) const {
    std::vector<bool> reached(atoms_.size());
    std::fill_n(reached.begin(), outer, true);
    std::set<std::pair<ir::VarId, ir::VarId>> tied;
    for (const Tie& tie : facts.ties) tied.insert(std::minmax(tie.left_var, tie.right_var));
    std::vector<Step> steps;
    while (outer + steps.size() < atoms_.size()) {
      std::size_t next = std::ranges::find(reached, false) - reached.begin(), parent = 0, strongest = 0;
      for (std::size_t to = outer; to < atoms_.size(); ++to) {
        for (std::size_t from = 0; !reached[to] && from < atoms_.size(); ++from) {
          if (!reached[from] || !tied.contains(std::minmax(atoms_[from].var, atoms_[to].var))) continue;
          const std::size_t strength = hop_between(atoms_[from].var, atoms_[to], facts.ties).strength();
          if (strength > strongest) std::tie(next, parent, strongest) = std::tuple(to, from, strength);
        }
      }
      reached[next] = true;
      steps.push_back(step_to(next, parent, facts));
    }
    return steps;
  }

  Step step_to(std::size_t atom, std::size_t parent, const Facts& facts) const {
    Step step{.node = nodes_[atom], .from_parent = {.relation = atoms_[atom].relation}};
    for (const RowFilter& filter : facts.filters) {
      if (filter.var != atoms_[atom].var) continue;
      step.filter.push_back(filter.condition);
      step.filter_fingerprint += ir::fingerprint(*filter.condition);
    }
    if (atom == parent) return step;
    step.parent = nodes_[parent];
    step.from_parent = hop_between(atoms_[parent].var, atoms_[atom], facts.ties);
    step.to_parent = hop_between(atoms_[atom].var, atoms_[parent], facts.ties);
    return step;
  }

  Route& route_;
  const ir::Program& program_;
  std::vector<ir::Atom> atoms_;  // of the current scope and those around it, outermost first
  std::vector<NodeId> nodes_;    // as `atoms_`
};

void find_index_hops(Scope& scope, std::vector<Hop*>& hops) {
  for (std::vector<Step>& steps : scope.cases) {
    for (Step& step : steps) {
      for (Hop* hop : {&step.from_parent, &step.to_parent}) {
        if (hop->way == Hop::Way::by_index) hops.push_back(hop);
      }
    }
  }
  for (Scope& subquery : scope.subqueries) find_index_hops(subquery, hops);
}

}  // namespace

Route::Route(const WatchedQuery& query, const ir::Program& program) {
  top = Router(*this, program).scope_of(query.from, query.alternatives, query.outputs);
  for (auto& [relation, read] : columns) {
    std::ranges::sort(read);
    read.erase(std::ranges::unique(read).begin(), read.end());
  }
  std::vector<Hop*> hops;
  find_index_hops(top, hops);
  share_indexes(hops);
  for (Hop* hop : hops) {
    hop->spec.covered = columns[hop->relation];
    add_index(indexes, hop->spec);
  }
}

}  // namespace limno::probing
