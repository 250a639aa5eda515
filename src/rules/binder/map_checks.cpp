#include "rules/binder/map_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "rules/binder/expression.h"
#include "rules/binder/operators.h"
#include "rules/binder/statements.h"
#include "rules/english.h"
#include "rules/mapping.h"
#include "rules/vocabulary.h"

namespace limno::binder {
namespace {

using ir::ExprPtr;
using ir::Op;

ExprPtr with_variable(const ExprPtr& expr, ir::VarId from, ir::VarId to) {
  return ir::rewrite(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (!ir::reads_variable(node->op) || node->var != from) return nullptr;
    ir::Expr moved = *node;
    moved.var = to;
    return ir::make(std::move(moved));
  });
}

// For each fact, the first fact that it is linked to through unknowns.
std::vector<std::size_t> linked_facts(const ir::Map& map) {
  std::vector<std::size_t> parts(map.facts.size());
  std::iota(parts.begin(), parts.end(), 0);
  std::map<std::uint32_t, std::size_t> first_facts;
  for (std::size_t fact = 0; fact < map.facts.size(); ++fact) {
    for (const ir::Slot& slot : map.facts[fact].slots) {
      if (slot.value) continue;
      const std::size_t own = parts[fact], other = parts[first_facts.emplace(slot.unknown, fact).first->second];
      std::ranges::replace(parts, std::max(own, other), std::min(own, other));
    }
  }
  return parts;
}

// Turns a map, which is about chased facts, into a rule about the real tables.
class MapCheck {
 public:
  MapCheck(const syntax::Map& written, const ir::Map& map, const ir::Mapping& mapping)
      : written_(written), map_(map), mapping_(mapping) {
    for (const ir::Atom& atom : map.left.atoms) {
      next_var_ = std::max(next_var_, atom.var + 1);
      const auto target = std::ranges::find(mapping.targets, atom.relation, &ir::Target::relation);
      if (target != mapping.targets.end()) targets_[atom.var] = &*target;
    }
    const auto reserve_variables = [&](const ExprPtr& expr) {
      if (!expr) return;
      ir::walk(*expr, [&](const ir::Expr& node) {
        if (!node.query) return;
        for (const ir::Atom& atom : node.query->atoms) next_var_ = std::max(next_var_, atom.var + 1);
      });
    };
    std::ranges::for_each(map.left.conditions, reserve_variables);
    for (const ir::FactPattern& fact : map.facts)
      std::ranges::for_each(fact.slots, reserve_variables, &ir::Slot::value);
    std::ranges::for_each(map.equations, reserve_variables, &ir::Equation::left);
    std::ranges::for_each(map.equations, reserve_variables, &ir::Equation::right);
  }

  ir::Rule rule() {
    ir::Rule rule{.name = map_.name,
                  .description = written_.description,
                  .where = written_.name.where,
                  .warn = written_.warn,
                  .tolerance = written_.tolerance,
                  .premise = {.atoms = map_.left.atoms}};
    for (const ExprPtr& condition : map_.left.conditions) rule.premise.conditions.push_back(real(condition));
    for (const ir::Equation& equation : map_.equations) rule.consequence.push_back(holds(equation));
    std::ranges::copy(witnesses(), std::back_inserter(rule.consequence));
    rule.breaches.push_back(breach_of(rule));
    return rule;
  }

  // The tolerances that `rule` has applied, in words.
  const std::vector<std::string>& leeway() const { return leeway_; }

 private:
  // The same over the real tables. Each copy of a subquery gets variables of its own.
  ExprPtr real(const ExprPtr& expr) {
    return ir::rewrite(expr, [&](const ExprPtr& node) -> ExprPtr {
      if (node->query) return real_subquery(*node);
      const auto target = node->op == Op::column ? targets_.find(node->var) : targets_.end();
      if (target == targets_.end()) return nullptr;
      return with_variable(target->second->columns[node->column].real, 0, node->var);
    });
  }

  ExprPtr real_subquery(ir::Expr subquery) {
    ir::Query query = *subquery.query;
    for (ir::Exprs* exprs : {&query.conditions, &subquery.args}) {
      for (ExprPtr& expr : *exprs) expr = real(expr);
    }
    for (ir::Atom& atom : query.atoms) {
      const ir::VarId old = std::exchange(atom.var, next_var_++);
      for (ir::Exprs* exprs : {&query.conditions, &subquery.args}) {
        for (ExprPtr& expr : *exprs) expr = with_variable(expr, old, atom.var);
      }
    }
    subquery.query = std::make_shared<const ir::Query>(std::move(query));
    return ir::make(std::move(subquery));
  }

  // That `actual`, a cell of the column, is within the column's tolerance of `expected`. Both are of the map.
  ExprPtr is_near(const ExprPtr& actual, const ExprPtr& expected, const ir::Tolerance& tolerance) {
    const SourceRange& where = written_.name.where;
    const auto operand = [&](const ExprPtr& expr) { return Operand{.expr = real(expr), .where = where}; };
    const auto apply = [&](Op op, const Operand& a, const Operand& b) { return arithmetic(op, a, b, where); };
    const auto size_of = [&](const Operand& value) { return operate(Op::abs, {value}, where); };
    const auto allowed = [&] {
      Operand amount = operand(ir::literal(tolerance.amount));
      if (!tolerance.percent) return amount;
      const Operand hundredth = operand(ir::literal(Value::exact({Kind::decimal, 2}, 1)));
      return apply(Op::multiply, apply(Op::multiply, size_of(operand(expected)), amount), hundredth);
    };
    const Operand gap = size_of(apply(Op::subtract, operand(actual), operand(expected)));
    if (gap.kind() != Kind::floating) return compare(Op::less_equal, gap, allowed(), where).expr;
    // As floats, 1.01 and 1.00 lie a little more than 0.01 apart.
    const Operand epsilon = operand(ir::literal(Value::floating(std::numeric_limits<double>::epsilon())));
    const Operand rounding = apply(Op::multiply, apply(Op::add, size_of(operand(expected)), allowed()), epsilon);
    return compare(Op::less, gap, apply(Op::add, allowed(), rounding), where).expr;
  }

  // Null unless `side` is a column that has one.
  const ir::Tolerance* use_tolerance(const ir::Expr& side) {
    const auto found = side.op == Op::column ? targets_.find(side.var) : targets_.end();
    if (found == targets_.end() || side.type.kind == Kind::text) return nullptr;
    const ir::Target& target = *found->second;
    const std::optional<ir::Tolerance>& tolerance = target.columns[side.column].tolerance;
    if (!tolerance) return nullptr;
    const std::string& column = mapping_.program.relations[target.relation].schema[side.column].name;
    std::string words = fmt::format("{}.{} may be off by {}{}", target.name, quote_column(column),
                                    spell_literal(tolerance->amount), tolerance->percent ? "%" : "");
    if (std::ranges::count(leeway_, words) == 0) leeway_.push_back(std::move(words));
    return &*tolerance;
  }

  // One of these is true where the two agree.
  ir::Exprs ways_to_agree(const ExprPtr& left, const ExprPtr& right) {
    ir::Exprs ways = {ir::condition(Op::same_value, {real(left), real(right)})};
    if (const ir::Tolerance* own = use_tolerance(*left)) ways.push_back(is_near(left, right, *own));
    return ways;
  }

  ExprPtr holds(const ir::Equation& equation) {
    ir::Exprs ways = ways_to_agree(equation.left, equation.right);
    if (const ir::Tolerance* other = use_tolerance(*equation.right)) {
      ways.push_back(is_near(equation.right, equation.left, *other));
    }
    // A null is not near a value, and that must be a violation.
    for (ExprPtr& near : std::span(ways).subspan(1)) near = negation(ir::condition(Op::is_not_true, {near}));
    return joined(Op::any, std::move(ways));
  }

  // An `exists` for each set of facts that unknowns link, so that facts with no link are never joined to each other.
  ir::Exprs witnesses() {
    const std::vector<std::size_t> parts = linked_facts(map_);
    std::map<std::size_t, ir::Query> queries;
    std::map<std::uint32_t, ExprPtr> first_cells;  // by unknown
    for (std::size_t i = 0; i < map_.facts.size(); ++i) {
      const ir::FactPattern& fact = map_.facts[i];
      const ir::Target& target = mapping_.targets[fact.target];
      const Schema& schema = mapping_.program.relations[target.relation].schema;
      const ir::VarId var = next_var_++;
      targets_[var] = &target;
      ir::Query& query = queries[parts[i]];
      query.atoms.push_back({var, target.relation, written_.right.atoms[i].variable.text});
      for (ColumnId column = 0; column < fact.slots.size(); ++column) {
        const ir::Slot& slot = fact.slots[column];
        const ExprPtr cell = ir::column(var, column, schema[column].type);
        if (slot.value) {
          query.conditions.push_back(joined(Op::any, ways_to_agree(cell, slot.value)));
        } else if (const auto [first, is_new] = first_cells.emplace(slot.unknown, cell); !is_new) {
          query.conditions.push_back(ir::condition(Op::equal, {real(cell), real(first->second)}));
        }
      }
    }
    ir::Exprs tests;
    for (auto& [part, query] : queries) {
      tests.push_back(ir::make(
          {.op = Op::exists, .type = {Kind::boolean}, .query = std::make_shared<const ir::Query>(std::move(query))}));
    }
    return tests;
  }

  const syntax::Map& written_;
  const ir::Map& map_;
  const ir::Mapping& mapping_;
  std::map<ir::VarId, const ir::Target*> targets_;
  ir::VarId next_var_ = 0;
  std::vector<std::string> leeway_;
};

bool reads_targets(const syntax::Map& map, const syntax::File& file) {
  return std::ranges::any_of(file.sources, [&](const syntax::Source& source) {
    const auto is_named = [&](const syntax::Atom& atom) { return atom.relation.text == source.name.text; };
    return source.target && std::ranges::any_of(map.left.atoms, is_named);
  });
}

BoundRule check_of(const syntax::File& file, std::size_t place, const Catalog& catalog, BoundProgram& binding) {
  const syntax::Map& map = file.maps[place];
  BoundRule result{.name = map.name.text,
                   .description = map.description,
                   .origin = reads_targets(map, file) ? RuleOrigin::target_map : RuleOrigin::source_map};
  if (map.mistakes.empty()) {
    result.phrase = english_phrase(map);
    result.sentence = english_sentence(map, {});
  }
  const syntax::Names tables = syntax::relations_named(map);
  const auto is_usable = [&](const syntax::Name& table) { return catalog.find(table.text) != nullptr; };
  if (!binding.mapping || !std::ranges::all_of(tables, is_usable)) {
    result.mistakes.push_back({.code = "map-failed",
                               .where = map.name.where,
                               .message = "this cannot be checked until the targets and maps can be used"});
    return result;
  }
  try {
    MapCheck check(map, binding.mapping->maps[place], *binding.mapping);
    binding.program.rules.push_back(check.rule());
    result.index = binding.program.rules.size() - 1;
    result.sentence = english_sentence(map, check.leeway());
    result.graph_views = catalog.graph_views_under(tables);
  } catch (const Error& error) {
    result.mistakes.push_back(error.diagnostic());
  }
  return result;
}

}  // namespace

void add_map_checks(const syntax::File& file, const Catalog& catalog, BoundProgram& binding) {
  for (std::size_t place = 0; place < file.maps.size(); ++place) {
    binding.rules.push_back(check_of(file, place, catalog, binding));
  }
}

}  // namespace limno::binder
