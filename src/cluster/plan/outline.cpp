#include "cluster/plan/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/delta/walk/ties.h"
#include "engine/plan/normal_form.h"
#include "rules/match_call.h"

namespace limno::cluster::planning {
namespace {

using ir::ExprPtr;
using ir::Op;
using probing::Facts;
using probing::Tie;

// Rough nanoseconds for a pair. Built-in similarities have indexes, which spare most pairs.
constexpr double plain_pair = 3, similar_pair = 10, model_pair = 2000;
constexpr std::size_t most_orders = 4;

// Whether it has one value for a row, whatever table holds that row.
bool reads_cells_alone(const ir::Expr& expr) {
  return !expr.query && !expr.match && expr.op != Op::row &&
         std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return reads_cells_alone(*arg); });
}

bool is_hashable(const ir::Expr& expr) { return expr.op == Op::row || reads_cells_alone(expr); }

std::string print_of(const Tie& tie) {
  if (tie.left_var > tie.right_var) return print_of(tie.mirrored());
  return fmt::format("{} {} {} {}{}", fmt::underlying(tie.op), tie.left_var, tie.right_var, ir::fingerprint(*tie.left),
                     ir::fingerprint(*tie.right));
}

// What holds in every case.
Facts common_facts(const std::vector<Facts>& cases) {
  Facts common;
  std::map<std::string, std::size_t> sightings;
  std::map<ir::VarId, ir::Exprs> choices;
  for (const Facts& facts : cases) {
    std::set<std::string> seen;
    for (const Tie& tie : facts.ties) {
      const std::string print = print_of(tie);
      if (seen.insert(print).second && ++sightings[print] == cases.size()) common.ties.push_back(tie);
    }
    std::map<ir::VarId, ir::Exprs> filters;
    for (const auto& [var, condition] : facts.filters) {
      if (reads_cells_alone(*condition)) filters[var].push_back(condition);
    }
    for (auto& [var, conditions] : filters) choices[var].push_back(ir::condition(Op::all, std::move(conditions)));
  }
  for (auto& [var, choice] : choices) {
    if (choice.size() < cases.size()) continue;
    std::set<std::string> seen;
    std::erase_if(choice, [&](const ExprPtr& one) { return !seen.insert(ir::fingerprint(*one)).second; });
    for (const ExprPtr& condition : normal_form({ir::condition(Op::any, choice)}))
      common.filters.push_back({var, condition});
  }
  return common;
}

class Outliner {
 public:
  Outliner(const Query& query, Shapes shapes, Catalogue& catalogue)
      : query_(query), shapes_(shapes), catalogue_(catalogue) {
    for (const Shape& shape : shapes) schemas_.relations.push_back({.schema = shape.schema});
  }

  Outline outline() && {
    outline_.atoms = static_cast<std::uint32_t>(query_.from.atoms.size());
    ir::Exprs outputs = query_.outputs;
    if (query_.together) outputs.insert(outputs.end(), query_.together->begin(), query_.together->end());
    add_scope(query_.from, query_.alternatives, outputs, {});
    add_dimensions();
    if (!query_.together) add_orders();
    for (std::size_t leg = 0; leg < filters_.size(); ++leg) {
      const ir::RelationId relation = relation_of(leg);
      outline_.legs[leg].scan = catalogue_.add(Scan{relation, filters_[leg], 0, shapes_[relation].rows});
    }
    return std::move(outline_);
  }

 private:
  // An expression of one leg, over variable 0.
  struct Operand {
    std::size_t leg = 0;
    ExprPtr expr;
  };
  struct Comparison {
    Operand low, high;
  };
  // The atoms in view, and for each operand so far the first that it is known to equal.
  struct Scope {
    std::vector<ir::Atom> atoms;
    std::map<ir::VarId, std::size_t> legs;
    std::vector<std::size_t> labels;
  };
  using Class = std::map<std::size_t, ExprPtr>;  // by leg

  ir::RelationId relation_of(std::size_t leg) const { return outline_.legs[leg].atom.relation; }

  std::size_t add_leg(const ir::Atom& atom, bool is_corpus) {
    outline_.legs.push_back({.atom = atom, .is_corpus = is_corpus});
    filters_.emplace_back();
    return filters_.size() - 1;
  }

  std::size_t operand_id(std::size_t leg, const ExprPtr& expr) {
    const auto [entry, is_new] = operand_ids_.emplace(std::pair(leg, ir::fingerprint(*expr)), operands_.size());
    if (is_new) operands_.push_back({leg, expr});
    return entry->second;
  }

  static std::size_t label_of(const std::vector<std::size_t>& labels, std::size_t operand) {
    return operand < labels.size() ? labels[operand] : operand;
  }

  Class& class_of(std::size_t operand) {
    Class& found = classes_[label_of(own_labels_, operand)];
    found.emplace(operands_[operand].leg, operands_[operand].expr);
    return found;
  }

  void add_scope(const ir::Query& query, std::span<const ir::Exprs> alternatives, const ir::Exprs& outputs,
                 Scope scope) {
    const bool is_own = !entered_;
    entered_ = true;
    const std::size_t first_leg = filters_.size();
    for (const ir::Atom& atom : query.atoms) {
      scope.atoms.push_back(atom);
      scope.legs[atom.var] = add_leg(atom, false);
    }
    ir::Exprs all = query.conditions;
    std::vector<Facts> cases;
    for (std::size_t i = 0; i < std::max<std::size_t>(alternatives.size(), 1); ++i) {
      ir::Exprs conditions = query.conditions;
      if (!alternatives.empty()) {
        conditions.insert(conditions.end(), alternatives[i].begin(), alternatives[i].end());
        all.insert(all.end(), alternatives[i].begin(), alternatives[i].end());
      }
      std::ranges::move(probing::cases_of(conditions, scope.atoms, schemas_), std::back_inserter(cases));
    }
    add_facts(common_facts(cases), first_leg, scope);
    if (is_own) own_labels_ = scope.labels;
    join_classes(first_leg, scope);

    for (const ExprPtr& condition : normal_form(all)) add_pair_test(*condition, scope);
    all.insert(all.end(), outputs.begin(), outputs.end());
    for (const ExprPtr& expr : all) add_inner_legs(*expr, scope);
  }

  // What a subquery says of outer rows holds only within it, so it narrows none but its own legs.
  void add_facts(const Facts& facts, std::size_t first_leg, Scope& scope) {
    const auto require = [&](std::size_t leg, const ExprPtr& condition) {
      if (leg >= first_leg) filters_[leg].push_back(condition);
    };
    for (const auto& [var, condition] : facts.filters) require(scope.legs.at(var), condition);
    for (const Tie& tie : facts.ties) {
      const Operand left{scope.legs.at(tie.left_var), tie.left}, right{scope.legs.at(tie.right_var), tie.right};
      const bool of_cells = reads_cells_alone(*tie.left) && reads_cells_alone(*tie.right);
      if (of_cells && (tie.op == Op::equal || ir::is_order(tie.op))) {
        for (const Operand& side : {left, right})
          require(side.leg, ir::condition(Op::negation, {ir::condition(Op::is_null, {side.expr})}));
      }
      if (of_cells && ir::is_order(tie.op) && std::max(left.leg, right.leg) >= first_leg) {
        const bool rises = tie.op == Op::less || tie.op == Op::less_equal;
        comparisons_.push_back(rises ? Comparison{left, right} : Comparison{right, left});
      }
      const bool of_rows = tie.left->op == Op::row && tie.right->op == Op::row;
      if ((tie.op != Op::equal && tie.op != Op::same_value) || (!of_cells && !of_rows)) continue;
      const std::size_t first = operand_id(left.leg, left.expr), second = operand_id(right.leg, right.expr);
      while (scope.labels.size() < operands_.size()) scope.labels.push_back(scope.labels.size());
      const std::size_t from = scope.labels[first], to = scope.labels[second];
      std::ranges::replace(scope.labels, std::max(from, to), std::min(from, to));
    }
  }

  // Each new leg joins the classes of the query's own operands that it equals. Those classes stay apart, even if a
  // subquery equates them.
  void join_classes(std::size_t first_leg, const Scope& scope) {
    for (std::size_t operand = 0; operand < scope.labels.size(); ++operand) {
      if (operands_[operand].leg < first_leg) continue;
      for (std::size_t own = 0; own < scope.labels.size(); ++own) {
        if (operands_[own].leg < outline_.atoms && scope.labels[own] == scope.labels[operand])
          class_of(own).emplace(operands_[operand].leg, operands_[operand].expr);
      }
    }
  }

  void add_inner_legs(const ir::Expr& expr, const Scope& scope) {
    if (expr.query) {
      if (subqueries_.emplace(scope.legs, ir::fingerprint(expr)).second) add_scope(*expr.query, {}, expr.args, scope);
      return;
    }
    for (const ExprPtr& arg : expr.args) add_inner_legs(*arg, scope);
    if (!expr.match) return;
    for (const ir::MatchCall::Documents& documents : expr.match->corpus) {
      if (corpora_.insert(documents.atom.relation).second) add_leg(documents.atom, true);
    }
  }

  bool suits_kernels(const ir::Expr& condition, const Scope& scope) const {
    if (ir::free_variables(condition).size() <= 1) return true;
    const auto every_arg = [&](auto is_so) { return std::ranges::all_of(condition.args, is_so); };
    const Op op = condition.op;
    if (op == Op::all || op == Op::any || op == Op::negation || op == Op::is_not_true)
      return every_arg([&](const ExprPtr& arg) { return suits_kernels(*arg, scope); });
    if (!ir::is_comparison(op)) return false;
    return every_arg([](const ExprPtr& side) { return ir::free_variables(*side).size() <= 1; }) ||
           !probing::cases_of({ir::make(condition)}, scope.atoms, schemas_).front().ties.empty();
  }

  void add_pair_test(const ir::Expr& condition, const Scope& scope) {
    if (suits_kernels(condition, scope)) return;
    const std::vector<ir::VarId> variables = ir::free_variables(condition);
    PairTest test{scope.legs.at(variables.front()), scope.legs.at(variables.back()), plain_pair};
    ir::walk(condition, [&](const ir::Expr& node) {
      if (node.match) test.nanoseconds = std::max(test.nanoseconds, node.match->is_model ? model_pair : similar_pair);
    });
    outline_.pair_tests.push_back(test);
  }

  std::vector<Class> usable_classes() {
    std::set<std::size_t> grouping;
    for (const ExprPtr& key : query_.together.value_or(ir::Exprs{})) {
      const std::vector<ir::VarId> variables = ir::free_variables(*key);
      if (variables.size() != 1 || !is_hashable(*key)) continue;
      const auto& atoms = query_.from.atoms;
      const auto leg = static_cast<std::size_t>(std::ranges::find(atoms, variables[0], &ir::Atom::var) - atoms.begin());
      const std::size_t operand = operand_id(leg, rename_variables(key, [](ir::VarId) { return ir::VarId{0}; }));
      class_of(operand);
      grouping.insert(label_of(own_labels_, operand));
    }
    std::vector<Class> usable;
    for (const auto& [label, members] : classes_) {
      if (query_.together ? grouping.contains(label) : members.size() > 1) usable.push_back(members);
    }
    // Queries that list one key in different orders then hash it alike.
    std::ranges::stable_sort(usable, {},
                             [](const Class& members) { return ir::fingerprint(*members.begin()->second); });
    return usable;
  }

  void add_dimensions() {
    std::map<std::vector<std::size_t>, std::vector<Class>> by_legs;
    for (Class& members : usable_classes()) {
      std::vector<std::size_t> legs;
      for (const auto& [leg, expr] : members) legs.push_back(leg);
      by_legs[legs].push_back(std::move(members));
    }
    outline_.keyed = static_cast<std::uint32_t>(by_legs.size());
    outline_.dimensions = outline_.keyed + (query_.together ? 0 : outline_.atoms);
    for (Leg& leg : outline_.legs) leg.keys.assign(outline_.dimensions, none);
    std::size_t dimension = 0;
    for (const auto& [legs, classes] : by_legs) {
      for (const std::size_t leg : legs) {
        Feature key{.relation = relation_of(leg)};
        for (const Class& members : classes) key.exprs.push_back(members.at(leg));
        outline_.legs[leg].keys[dimension] = catalogue_.add(std::move(key));
      }
      ++dimension;
    }
    for (std::size_t leg = 0; dimension < outline_.dimensions; ++leg, ++dimension)
      outline_.legs[leg].keys[dimension] = catalogue_.add(Feature{.relation = relation_of(leg), .exprs = {ir::row(0)}});
    for (const auto& [low, high] : comparisons_) {
      ++outline_.legs[low.leg].orders;
      ++outline_.legs[high.leg].orders;
    }
  }

  void add_orders() {
    if (outline_.atoms == 0) return;
    const auto own = std::span(outline_.legs).first(outline_.atoms);
    outline_.anchor = static_cast<std::uint32_t>(std::ranges::max_element(own, {}, &Leg::orders) - own.begin());
    for (const auto& [low, high] : comparisons_) {
      const bool descending = high.leg == outline_.anchor;
      if ((!descending && low.leg != outline_.anchor) || outline_.orders.size() == most_orders) continue;
      const auto ordinal = [&](const Operand& side, Feature::Kind kind) {
        return catalogue_.add(Feature{relation_of(side.leg), kind, {side.expr}, descending});
      };
      const Operand &anchor = descending ? high : low, &other = descending ? low : high;
      outline_.orders.push_back({static_cast<std::uint32_t>(other.leg), ordinal(anchor, Feature::Kind::floor),
                                 ordinal(other, Feature::Kind::ceiling)});
    }
  }

  const Query& query_;
  Shapes shapes_;
  Catalogue& catalogue_;
  ir::Program schemas_;
  Outline outline_;

  bool entered_ = false;
  std::vector<ir::Exprs> filters_;  // as the legs
  std::vector<Operand> operands_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> operand_ids_;
  std::vector<std::size_t> own_labels_;
  std::map<std::size_t, Class> classes_;  // by label in the query's own scope
  std::vector<Comparison> comparisons_;
  std::set<std::pair<std::map<ir::VarId, std::size_t>, std::string>> subqueries_;  // by scope
  std::set<ir::RelationId> corpora_;
};

}  // namespace

Outline outline_of(const Query& query, Shapes shapes, Catalogue& catalogue) {
  return Outliner(query, shapes, catalogue).outline();
}

std::vector<Outline> outlines_of_change(const Outline& whole, bool keeps_groups,
                                        std::span<const std::uint64_t> changed_rows, Catalogue& catalogue) {
  const auto rows_of = [&](const Leg& leg, bool changed) {
    Scan scan = catalogue.scans[leg.scan];
    (changed ? scan.first_id : scan.end_id) = scan.end_id - changed_rows[scan.relation];
    return catalogue.add(std::move(scan));
  };
  std::vector<std::size_t> changing;
  for (std::size_t leg = 0; leg < whole.legs.size(); ++leg) {
    if (changed_rows[whole.legs[leg].atom.relation] > 0) changing.push_back(leg);
  }
  if (changing.empty()) return {};

  // The key that most legs have, of those that all the changing ones have.
  Outline focused = whole;
  std::size_t most_legs = 0;
  for (std::uint32_t dimension = 0; dimension < whole.keyed; ++dimension) {
    const auto legs =
        static_cast<std::size_t>(std::ranges::count_if(whole.legs, [&](const Leg& leg) { return leg.has(dimension); }));
    if (legs <= most_legs ||
        !std::ranges::all_of(changing, [&](std::size_t leg) { return whole.legs[leg].has(dimension); }))
      continue;
    most_legs = legs;
    focused.focus = Outline::Focus{.dimension = dimension};
    for (const std::size_t leg : changing)
      focused.focus->sources.emplace_back(rows_of(whole.legs[leg], true), whole.legs[leg].keys[dimension]);
  }
  if (most_legs == whole.legs.size() || keeps_groups || changing.back() >= whole.atoms) return {focused};

  // An answer goes by the first of its atoms that has a changed row.
  std::vector<Outline> parts;
  Outline rest = whole;
  rest.partial = true;
  for (const std::size_t leg : changing) {
    parts.emplace_back(rest).legs[leg].scan = rows_of(whole.legs[leg], true);
    rest.legs[leg].scan = rows_of(whole.legs[leg], false);
  }
  return parts;
}

}  // namespace limno::cluster::planning
