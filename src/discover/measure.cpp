#include "discover/measure.h"

#include <algorithm>
#include <set>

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

// For each relation, the violations that each of its rows is in.
using Degrees = std::map<ir::RelationId, std::vector<float>>;

Degrees degrees_of(const ir::Rule& rule, const Detection& detection) {
  Degrees degrees;
  for (std::size_t atom = 0; atom < detection.row_counts.size(); ++atom) {
    std::vector<float>& of_rows = degrees[rule.premise.atoms[atom].relation];
    of_rows.resize(detection.row_counts[atom].table_rows());
    detection.row_counts[atom].for_each([&](RowId row, Count count) { of_rows[row] += static_cast<float>(count); });
  }
  return degrees;
}

}  // namespace

Measurer::Rows Measurer::rows_in_answers(const ir::Query& query) {
  std::string identity;
  for (const ir::Atom& atom : query.atoms)
    identity += std::to_string(atom.var) + ':' + std::to_string(atom.relation) + ' ';
  for (const ir::ExprPtr& condition : query.conditions) identity += ir::fingerprint(*condition);
  if (const auto known = known_scopes_.find(identity); known != known_scopes_.end()) return known->second;

  const ir::Rule scope{.form = ir::Form::denial, .premise = query, .breaches = {ir::Rule::Breach()}};
  const Detection answers = engine_.detect(scope, 0);
  Rows rows;
  const ir::RelationId first = query.atoms.front().relation;
  if (std::ranges::all_of(query.atoms, [&](const ir::Atom& atom) { return atom.relation == first; })) {
    rows[first] = answers.rows;
  } else {
    for (const auto& [relation, degrees] : degrees_of(scope, answers)) {
      rows[relation] = std::ranges::count_if(degrees, [](float degree) { return degree > 0; });
    }
  }
  return known_scopes_[identity] = rows;
}

Measurer::Rows Measurer::covered_rows(const ir::Rule& rule) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  // A view that must be empty holds only what is wrong, and what it tests is its source.
  if (rule.form == ir::Form::denial && atoms.size() == 1 && rule.premise.conditions.empty()) {
    return {{atoms[0].relation, engine_.table(source_under(program_, atoms[0].relation))->rows}};
  }
  ir::Query scope{.atoms = atoms, .conditions = choosing_conditions(rule)};
  const bool joined =
      std::ranges::any_of(scope.conditions, [](const auto& c) { return ir::free_variables(*c).size() > 1; });

  Cells needed = needed_cells(*ir::condition(Op::all, rule.consequence));
  for (const ir::ExprPtr& condition : rule.premise.conditions) needed.merge(needed_cells(*condition));
  for (const auto& [var, column] : needed) {
    const ColumnPtr cells = engine_.table(std::ranges::find(atoms, var, &ir::Atom::var)->relation)->columns[column];
    if (cells->nulls == 0) continue;
    const ir::ExprPtr is_null = ir::condition(Op::is_null, {ir::column(var, column, cells->type)});
    scope.conditions.push_back(ir::condition(Op::negation, {is_null}));
  }

  if (joined) {
    if (atoms.size() == 2 && atoms[0].relation == atoms[1].relation) {
      scope.conditions.push_back(ir::condition(Op::not_equal, {ir::row(atoms[0].var), ir::row(atoms[1].var)}));
    }
    return rows_in_answers(scope);
  }
  Rows rows;
  for (const ir::Atom& atom : atoms) {
    ir::Query own{.atoms = {atom}};
    for (const ir::ExprPtr& condition : scope.conditions) {
      if (ir::free_variables(*condition) == std::vector{atom.var}) own.conditions.push_back(condition);
    }
    const std::uint64_t count =
        own.conditions.empty() ? engine_.table(atom.relation)->rows : rows_in_answers(own).at(atom.relation);
    rows[atom.relation] = std::max(rows[atom.relation], count);
  }
  return rows;
}

// One wrong cell puts all its partners in a violation, so each violation is charged to just one of its rows: that
// which accounts for most violations at the least share of its table.
Measurer::Rows Measurer::rows_to_change(const ir::Rule& rule, const Detection& detection, const Rows& covered) {
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  if (atoms.size() == 1 || rule.dependency) return {{atoms[0].relation, detection.excess}};

  const Degrees degrees = degrees_of(rule, detection);
  const auto weight = [&](const RowRef& row) {
    return std::pair(degrees.at(row.relation)[row.row] * static_cast<double>(covered.at(row.relation)), row);
  };
  Rows charged;
  if (detection.violations <= most_listed_violations) {
    std::map<ir::RelationId, std::vector<bool>> seen;
    for (const auto& [relation, of_rows] : degrees) seen[relation].resize(of_rows.size());
    engine_.list(rule, detection, [&](const ViolationBatch& batch) {
      for (std::size_t at = 0; at < batch.size; ++at) {
        auto heaviest = weight({atoms[0].relation, batch.rows[0][at]});
        for (std::size_t atom = 1; atom < atoms.size(); ++atom) {
          heaviest = std::max(heaviest, weight({atoms[atom].relation, batch.rows[atom][at]}));
        }
        seen[heaviest.second.relation][heaviest.second.row] = true;
      }
    });
    for (const auto& [relation, marks] : seen) charged[relation] = std::count(marks.begin(), marks.end(), true);
    return charged;
  }

  // Too many to list: the fewest rows whose counts add up to the violations.
  std::vector<std::pair<double, RowRef>> heap;
  for (const auto& [relation, of_rows] : degrees) {
    for (RowId row = 0; row < of_rows.size(); ++row) {
      if (of_rows[row] > 0) heap.push_back(weight({relation, row}));
    }
  }
  std::ranges::make_heap(heap);
  for (auto left = static_cast<double>(detection.violations); left > 0 && !heap.empty(); heap.pop_back()) {
    const RowRef row = heap.front().second;
    left -= degrees.at(row.relation)[row.row];
    ++charged[row.relation];
    std::ranges::pop_heap(heap);
  }
  return charged;
}

Measures Measurer::measure(const ir::Rule& rule) {
  const Detection detection = engine_.detect(rule, 0);
  Measures measures{.violations = detection.violations};
  if (rule.premise.atoms.empty()) {
    measures.support = 1;
    measures.exceptions = detection.violations > 0 ? 1 : 0;
    measures.confidence = detection.violations > 0 ? 0 : 1;
    return measures;
  }
  Rows covered = covered_rows(rule);
  for (const ir::Atom& atom : rule.premise.atoms) covered.try_emplace(atom.relation, 0);
  if (detection.violations > 0) {
    for (const auto& [relation, rows] : rows_to_change(rule, detection, covered)) {
      if (rows == 0) continue;
      covered[relation] = std::max(covered[relation], rows);
      measures.exceptions += rows;
      measures.confidence -= static_cast<double>(rows) / static_cast<double>(covered[relation]);
    }
  }
  for (const auto& [relation, rows] : covered) measures.support += rows;
  measures.confidence = std::max(measures.confidence, 0.0);
  return measures;
}

}  // namespace limno::discovery
