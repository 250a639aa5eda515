#include "discover/measure.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "engine/plan/normal_form.h"
#include "rules/derivation.h"

namespace limno::discovery {
namespace {

using ir::Op;
using Cells = std::set<std::pair<ir::VarId, ColumnId>>;

// Past this, listing would cost more than finding.
constexpr Count most_listed_violations = 250'000;

// The cells in which a null leaves `expr` unknown.
Cells needed_cells(const ir::Expr& expr) {
  if (ir::reads_cell(expr.op)) return {{expr.var, expr.column}};
  const bool sees_nulls = expr.op == Op::is_null || expr.op == Op::is_not_true || expr.op == Op::same_value ||
                          expr.op == Op::different_value || expr.op == Op::choose;
  if (sees_nulls || expr.query || expr.args.empty()) return {};
  const bool one_suffices = expr.op == Op::all || expr.op == Op::any || expr.op == Op::coalesce ||
                            expr.op == Op::least || expr.op == Op::greatest ||
                            (expr.op == Op::similarity && expr.args.size() > 2);
  Cells cells = needed_cells(*expr.args.front());
  for (const ir::ExprPtr& arg : std::span(expr.args).subspan(1)) {
    Cells more = needed_cells(*arg);
    if (one_suffices) {
      std::erase_if(cells, [&](const auto& cell) { return !more.contains(cell); });
    } else {
      cells.merge(more);
    }
  }
  return cells;
}

// Where any row could have been a duplicate, every row is put to the test.
bool is_about_identity(const ir::Rule& rule) {
  return rule.kind == ir::RuleKind::duplicate || (rule.dependency && rule.dependency->dependent.empty());
}

// The conditions that choose the rows, as against those that judge them.
ir::Exprs choosing_conditions(const ir::Rule& rule) {
  ir::Exprs conditions = normal_form(rule.premise.conditions);
  if (rule.premise.atoms.size() == 1) return rule.form == ir::Form::denial ? ir::Exprs() : conditions;
  const bool identity = is_about_identity(rule);
  std::erase_if(conditions, [&](const ir::ExprPtr& condition) {
    if (ir::free_variables(*condition).size() < 2) return false;
    return identity || (condition->op != Op::equal && !ir::is_deferred(*condition));
  });
  return conditions;
}

ir::RelationId source_under(const ir::Program& program, ir::RelationId id) {
  while (!program.relations[id].is_source()) {
    const auto parts = ir::ingredients_of(program.relations[id]);
    if (parts.empty()) break;
    id = *parts.begin();
  }
  return id;
}

RuleScope scope_of_answers(ir::Query query) {
  std::string name;
  for (const ir::Atom& atom : query.atoms) name += std::to_string(atom.var) + ':' + std::to_string(atom.relation) + ' ';
  for (const ir::ExprPtr& condition : query.conditions) name += ir::fingerprint(*condition);
  return {
      ir::Rule{.name = name, .form = ir::Form::denial, .premise = std::move(query), .breaches = {ir::Rule::Breach()}}};
}

DegreeCounts degree_counts_of(const ir::Rule& rule, const Detection& detection) {
  std::map<ir::RelationId, std::vector<double>> degrees;
  for (std::size_t atom = 0; atom < detection.row_counts.size(); ++atom) {
    std::vector<double>& of_rows = degrees[rule.premise.atoms[atom].relation];
    of_rows.resize(detection.row_counts[atom].table_rows());
    detection.row_counts[atom].for_each([&](RowId row, Count count) { of_rows[row] += static_cast<double>(count); });
  }
  DegreeCounts counts;
  for (const auto& [relation, of_rows] : degrees) {
    std::map<Count, std::uint64_t>& rows = counts[relation];
    for (const double degree : of_rows) {
      if (degree > 0) ++rows[rounded_degree(static_cast<Count>(degree))];
    }
  }
  return counts;
}

// One wrong cell puts all its partners in a violation, so each violation is charged to just one of its rows: that
// which accounts for most violations at the least share of its table.
RowsByRelation charge_listed(const ir::Rule& rule, const RuleTally& tally) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  std::map<ir::RelationId, std::unordered_map<std::uint64_t, double>> degrees;
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    auto& of_rows = degrees[atoms[atom].relation];
    for (const std::uint64_t row : tally.listed[atom]) ++of_rows[row];
  }
  const auto weight = [&](std::size_t atom, std::size_t violation) {
    const ir::RelationId relation = atoms[atom].relation;
    const std::uint64_t row = tally.listed[atom][violation];
    return std::tuple(degrees[relation][row] * static_cast<double>(tally.covered.at(relation)), relation, row);
  };
  std::set<std::pair<ir::RelationId, std::uint64_t>> seen;
  for (std::size_t violation = 0; violation < tally.listed[0].size(); ++violation) {
    auto heaviest = weight(0, violation);
    for (std::size_t atom = 1; atom < atoms.size(); ++atom) heaviest = std::max(heaviest, weight(atom, violation));
    seen.emplace(std::get<1>(heaviest), std::get<2>(heaviest));
  }
  RowsByRelation charged;
  for (const auto& [relation, row] : seen) ++charged[relation];
  return charged;
}

// The fewest rows whose counts add up to the violations.
RowsByRelation charge_by_degrees(const RuleTally& tally) {
  std::vector<std::tuple<double, ir::RelationId, Count, std::uint64_t>> classes;
  for (const auto& [relation, counts] : tally.degrees) {
    const auto covered = static_cast<double>(tally.covered.at(relation));
    for (const auto& [degree, rows] : counts) {
      classes.emplace_back(static_cast<double>(degree) * covered, relation, degree, rows);
    }
  }
  std::ranges::sort(classes, std::greater());
  RowsByRelation charged;
  Count left = tally.violations;
  for (const auto& [weight, relation, degree, rows] : classes) {
    if (left == 0) break;
    const Count taken = std::min<Count>(rows, (left - 1) / degree + 1);
    charged[relation] += static_cast<std::uint64_t>(taken);
    left -= std::min(left, taken * degree);
  }
  return charged;
}

RowsByRelation rows_to_change(const ir::Rule& rule, const RuleTally& tally) {
  const TallyDetail detail = detail_needed(rule, tally.violations);
  if (detail == TallyDetail::none) return {{rule.premise.atoms[0].relation, tally.excess}};
  return detail == TallyDetail::listed ? charge_listed(rule, tally) : charge_by_degrees(tally);
}

}  // namespace

std::vector<RuleScope> scopes_of(const ir::Program& program, const ir::Rule& rule,
                                 const std::function<bool(ir::RelationId, ColumnId)>& may_be_null) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  if (atoms.empty()) return {};
  // A view that must be empty holds only what is wrong, and what it tests is its source.
  if (rule.form == ir::Form::denial && atoms.size() == 1 && rule.premise.conditions.empty()) {
    return {{.relation = atoms[0].relation, .like = source_under(program, atoms[0].relation)}};
  }
  ir::Query scope{.atoms = atoms, .conditions = choosing_conditions(rule)};
  const bool joined =
      std::ranges::any_of(scope.conditions, [](const auto& c) { return ir::free_variables(*c).size() > 1; });

  Cells needed = needed_cells(*ir::condition(Op::all, rule.consequence));
  for (const ir::ExprPtr& condition : rule.premise.conditions) needed.merge(needed_cells(*condition));
  for (const auto& [var, column] : needed) {
    const ir::RelationId relation = std::ranges::find(atoms, var, &ir::Atom::var)->relation;
    if (!may_be_null(relation, column)) continue;
    const Type type = program.relations[relation].schema[column].type;
    scope.conditions.push_back(
        ir::condition(Op::negation, {ir::condition(Op::is_null, {ir::column(var, column, type)})}));
  }

  if (joined) {
    if (atoms.size() == 2 && atoms[0].relation == atoms[1].relation) {
      scope.conditions.push_back(ir::condition(Op::not_equal, {ir::row(atoms[0].var), ir::row(atoms[1].var)}));
    }
    return {scope_of_answers(std::move(scope))};
  }
  std::vector<RuleScope> scopes;
  for (const ir::Atom& atom : atoms) {
    ir::Query own{.atoms = {atom}};
    for (const ir::ExprPtr& condition : scope.conditions) {
      if (ir::free_variables(*condition) == std::vector{atom.var}) own.conditions.push_back(condition);
    }
    scopes.push_back(own.conditions.empty() ? RuleScope{.relation = atom.relation, .like = atom.relation}
                                            : scope_of_answers(std::move(own)));
  }
  return scopes;
}

Count rounded_degree(Count violations) {
  constexpr Count exact_up_to = 4096;
  unsigned shift = 0;
  for (; violations > exact_up_to; ++shift) violations = (violations >> 1U) + (violations & 1U);
  return violations << shift;
}

TallyDetail detail_needed(const ir::Rule& rule, Count violations) {
  if (violations == 0 || rule.premise.atoms.size() < 2 || rule.dependency) return TallyDetail::none;
  return violations <= most_listed_violations ? TallyDetail::listed : TallyDetail::degrees;
}

Measures measures_of(const ir::Rule& rule, RuleTally tally) {
  Measures measures{.violations = tally.violations};
  if (rule.premise.atoms.empty()) {
    measures.support = 1;
    measures.exceptions = tally.violations > 0 ? 1 : 0;
    measures.confidence = tally.violations > 0 ? 0 : 1;
    return measures;
  }
  for (const ir::Atom& atom : rule.premise.atoms) tally.cover(atom.relation, 0);
  for (const auto& [relation, rows] : rows_to_change(rule, tally)) {
    if (rows == 0) continue;
    tally.cover(relation, rows);
    measures.exceptions += rows;
    measures.confidence -= static_cast<double>(rows) / static_cast<double>(tally.covered[relation]);
  }
  for (const auto& [relation, rows] : tally.covered) measures.support += rows;
  measures.confidence = std::max(measures.confidence, 0.0);
  return measures;
}

const RowsByRelation& Measurer::rows_in_answers(const ir::Rule& scope) {
  if (const auto known = known_scopes_.find(scope.name); known != known_scopes_.end()) return known->second;
  const Detection answers = engine_.detect(scope, 0);
  const std::vector<ir::Atom>& atoms = scope.premise.atoms;
  RowsByRelation rows;
  if (std::ranges::all_of(atoms, [&](const ir::Atom& atom) { return atom.relation == atoms[0].relation; })) {
    rows[atoms[0].relation] = answers.rows;
  } else {
    for (const auto& [relation, counts] : degree_counts_of(scope, answers)) {
      for (const auto& [degree, count] : counts) rows[relation] += count;
    }
  }
  return known_scopes_[scope.name] = rows;
}

Measures Measurer::measure(const ir::Rule& rule) {
  const Detection detection = engine_.detect(rule, 0);
  RuleTally tally{.violations = detection.violations, .excess = detection.excess};
  const auto has_nulls = [&](ir::RelationId relation, ColumnId column) {
    return engine_.table(relation)->columns[column]->nulls > 0;
  };
  for (const RuleScope& scope : scopes_of(program_, rule, has_nulls)) {
    if (!scope.answers) {
      tally.cover(scope.relation, engine_.table(scope.like)->rows);
      continue;
    }
    for (const auto& [relation, rows] : rows_in_answers(*scope.answers)) tally.cover(relation, rows);
  }
  const TallyDetail detail = detail_needed(rule, tally.violations);
  if (detail == TallyDetail::degrees) tally.degrees = degree_counts_of(rule, detection);
  if (detail == TallyDetail::listed) {
    tally.listed.resize(rule.premise.atoms.size());
    engine_.list(rule, detection, [&](const ViolationBatch& batch) {
      for (std::size_t atom = 0; atom < tally.listed.size(); ++atom) {
        const std::span<const RowId> rows = batch.rows[atom].first(batch.size);
        tally.listed[atom].insert(tally.listed[atom].end(), rows.begin(), rows.end());
      }
    });
  }
  return measures_of(rule, std::move(tally));
}

}  // namespace limno::discovery
