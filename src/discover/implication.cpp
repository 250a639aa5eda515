#include "discover/implication.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/plan/normal_form.h"

namespace limno::discovery {
namespace {

using ir::Op;

constexpr std::uint8_t less = 1, equal = 2, greater = 4, anything = 7;
constexpr std::size_t most_permuted_atoms = 4;

std::uint8_t outcomes_of(Op op) {
  switch (op) {
    case Op::equal:
      return equal;
    case Op::not_equal:
      return less | greater;
    case Op::less:
      return less;
    case Op::less_equal:
      return less | equal;
    case Op::greater:
      return greater;
    case Op::greater_equal:
      return greater | equal;
    default:
      return 0;
  }
}

// A column compared with itself in another row.
bool is_self_comparison(const ir::Expr& condition) {
  if (outcomes_of(condition.op) == 0) return false;
  const ir::Expr& left = *condition.args[0];
  const ir::Expr& right = *condition.args[1];
  return left.op == Op::column && right.op == Op::column && left.column == right.column && left.var != right.var;
}

void flatten(const ir::ExprPtr& condition, ir::Exprs& parts) {
  if (condition->op != Op::all) {
    parts.push_back(condition);
    return;
  }
  for (const ir::ExprPtr& arg : condition->args) flatten(arg, parts);
}

}  // namespace

bool Implications::Predicate::implies(const Predicate& other) const {
  if (subject != other.subject) return false;
  std::uint8_t possible = outcomes;
  if (bound && *bound != *other.bound) {
    const double own = to_double(bound->units, bound->type.scale);
    const double theirs = to_double(other.bound->units, other.bound->type.scale);
    possible = anything;
    if (own < theirs && (outcomes & greater) == 0) possible = less;
    if (own > theirs && (outcomes & less) == 0) possible = greater;
  }
  return (possible | other.outcomes) == other.outcomes;
}

std::uint32_t Implications::intern(const std::string& subject) {
  return subjects_.try_emplace(subject, static_cast<std::uint32_t>(subjects_.size())).first->second;
}

Implications::Predicate Implications::predicate_of(const ir::Expr& condition,
                                                   const std::function<std::string(ir::VarId)>& name) {
  if (outcomes_of(condition.op) == 0) return {intern(ir::fingerprint(condition, name)), equal};
  const ir::Expr *left = condition.args[0].get(), *right = condition.args[1].get();
  const auto order = [&](const ir::Expr* side) {
    return std::pair(side->op == Op::literal, ir::fingerprint(*side, name));
  };
  const bool swapped = order(right) < order(left);
  if (swapped) std::swap(left, right);
  const std::uint8_t outcomes = outcomes_of(swapped ? ir::mirrored(condition.op) : condition.op);
  const std::string subject = ir::fingerprint(*left, name) + " against ";
  if (right->op == Op::literal && right->value.state == State::value && is_exact(right->type.kind)) {
    return {intern(subject), outcomes, right->value};
  }
  return {intern(subject + ir::fingerprint(*right, name)), outcomes};
}

void Implications::add_denial(std::size_t rule, std::size_t part, const ir::Exprs& conditions) {
  const std::vector<ir::Atom>& atoms = program_.rules[rule].premise.atoms;
  ir::Exprs all = normal_form(conditions);
  Denial denial{.rule = rule, .part = part};
  if (atoms.size() == 2 && atoms[0].relation == atoms[1].relation) {
    denial.paired = atoms[0].relation;
    for (const ir::ExprPtr& condition : all) {
      if (!is_self_comparison(*condition)) continue;
      const bool forward = condition->args[0]->var == atoms[0].var;
      denial.columns.try_emplace(condition->args[0]->column, anything).first->second &=
          outcomes_of(forward ? condition->op : ir::mirrored(condition->op));
    }
    // Rows that differ anywhere are two rows, which is what a key speaks of.
    if (std::ranges::any_of(denial.columns, [](const auto& column) { return (column.second & equal) == 0; })) {
      all.push_back(ir::condition(Op::not_equal, {ir::row(atoms[0].var), ir::row(atoms[1].var)}));
    }
  }

  std::vector<std::size_t> places(atoms.size());
  std::iota(places.begin(), places.end(), 0);
  const auto name = [&](ir::VarId var) {
    const auto atom = std::ranges::find(atoms, var, &ir::Atom::var);
    if (atom == atoms.end()) return "inner " + std::to_string(var);
    return std::to_string(atom->relation) + '#' + std::to_string(places[atom - atoms.begin()]);
  };
  do {
    Predicates& predicates = denial.namings.emplace_back();
    for (const ir::ExprPtr& condition : all) predicates.push_back(predicate_of(*condition, name));
    for (const ir::Atom& atom : atoms) predicates.push_back({intern("atom " + name(atom.var)), equal});
  } while (atoms.size() <= most_permuted_atoms && std::ranges::next_permutation(places).found);
  denials_of_rule_[rule].push_back(denials_.size());
  denials_.push_back(std::move(denial));
}

Implications::Implications(const ir::Program& program)
    : program_(program), denials_of_rule_(program.rules.size()), in_force_(program.rules.size()) {
  for (std::size_t index = 0; index < program.rules.size(); ++index) {
    const ir::Rule& rule = program.rules[index];
    const auto add = [&](std::size_t part, ir::Exprs conditions) {
      conditions.insert(conditions.end(), rule.premise.conditions.begin(), rule.premise.conditions.end());
      add_denial(index, part, conditions);
    };
    if (rule.consequence.empty()) {
      for (const ir::Rule::Breach& breach : rule.breaches) add(0, breach.conditions);
    }
    for (std::size_t part = 0; part < rule.consequence.size(); ++part) {
      ir::Exprs demands;
      flatten(rule.consequence[part], demands);
      for (const ir::ExprPtr& demand : demands) add(part, {ir::condition(Op::negation, {demand})});
    }
  }
}

bool Implications::follows_by_dependencies(const Denial& denial) const {
  std::set<ColumnId> agreed, differing;
  for (const auto& [column, outcomes] : denial.columns) {
    if (outcomes == equal) agreed.insert(column);
    if ((outcomes & equal) == 0) differing.insert(column);
  }
  for (bool grew = !differing.empty(); grew;) {
    grew = false;
    for (std::size_t index = 0; index < program_.rules.size(); ++index) {
      const ir::Rule& rule = program_.rules[index];
      if (!in_force_[index] || index == denial.rule || !rule.dependency || !rule.dependency->filter.empty()) continue;
      if (rule.premise.atoms.front().relation != denial.paired) continue;
      if (!std::ranges::all_of(rule.dependency->key, [&](ColumnId column) { return agreed.contains(column); }))
        continue;
      if (rule.dependency->dependent.empty()) return true;
      for (const ColumnId column : rule.dependency->dependent) {
        if (differing.contains(column)) return true;
        grew = agreed.insert(column).second || grew;
      }
    }
  }
  return false;
}

bool Implications::follows(const Denial& denial, bool chain) const {
  const Predicates& own = denial.namings.front();
  for (const Predicate& one : own) {
    const auto contradicts = [&](const Predicate& other) {
      return one.implies({other.subject, static_cast<std::uint8_t>(anything ^ other.outcomes), other.bound});
    };
    if (std::ranges::any_of(own, contradicts)) return true;
  }
  for (const Denial& other : denials_) {
    if (!in_force_[other.rule] || other.rule == denial.rule) continue;
    for (const Predicates& given : denial.namings) {
      const auto is_given = [&](const Predicate& wanted) {
        return std::ranges::any_of(given, [&](const Predicate& one) { return one.implies(wanted); });
      };
      if (std::ranges::all_of(other.namings.front(), is_given)) return true;
    }
  }
  return chain && denial.paired && follows_by_dependencies(denial);
}

bool Implications::follows(std::size_t rule, bool chain) const {
  return std::ranges::all_of(denials_of_rule_[rule], [&](std::size_t at) { return follows(denials_[at], chain); });
}

std::vector<bool> Implications::parts_that_follow(std::size_t rule, bool chain) const {
  std::vector<bool> parts(std::max<std::size_t>(1, program_.rules[rule].consequence.size()), true);
  for (const std::size_t at : denials_of_rule_[rule]) {
    if (!follows(denials_[at], chain)) parts[denials_[at].part] = false;
  }
  return parts;
}

}  // namespace limno::discovery
