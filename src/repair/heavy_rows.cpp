#include "repair/heavy_rows.h"

#include <algorithm>
#include <cmath>

namespace limno::blame {
namespace {

// Each round takes about the square root of the gap between the heaviest row and the typical one.
constexpr int most_rounds = 8;
constexpr double standing_out = 4;
constexpr std::size_t median_sample = 4096;
// Violations are also listed when they are hardly more than their rows, up to this many.
constexpr Count most_linear = 4'000'000;

using Degrees = std::map<ir::RelationId, Buffer<float>>;

Degrees degrees_of(const std::vector<ir::Atom>& atoms, const std::vector<RowCounts>& counts) {
  Degrees degrees;
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    Buffer<float>& of_table = degrees[atoms[atom].relation];
    if (of_table.empty()) of_table = Buffer<float>::zeroed(counts[atom].table_rows());
    counts[atom].for_each([&](RowId row, Count count) {
      of_table[row] += static_cast<float>(static_cast<std::int64_t>(std::min<Count>(count, INT64_MAX)));
    });
  }
  return degrees;
}

struct Spread {
  std::size_t rows = 0;
  double median = 0, most = 0;
};

Spread spread_of(const Degrees& degrees) {
  Spread spread;
  float most = 0;
  for (const auto& entry : degrees) {
    for (const float degree : entry.second) {
      spread.rows += degree > 0 ? 1 : 0;
      most = std::max(most, degree);
    }
  }
  std::vector<float> sample;
  std::size_t skip = 0;
  for (const auto& entry : degrees) {
    for (const float degree : entry.second) {
      if (degree == 0 || skip-- > 0) continue;
      sample.push_back(degree);
      skip = spread.rows / median_sample;
    }
  }
  std::ranges::sort(sample);
  spread.median = sample.empty() ? 0 : sample[sample.size() / 2];
  spread.most = most;
  return spread;
}

// Rows with a cell that is blamed already need no other explanation.
void drop_explained(const std::vector<ir::Atom>& atoms, const Clause& clause, const Findings& findings,
                    Degrees& degrees) {
  for (const Role& role : clause.roles) {
    const auto column = findings.by_column().find({atoms[role.atom].relation, role.column});
    if (column == findings.by_column().end()) continue;
    for (const auto& [row, finding] : column->second) {
      if (finding.is_likely()) degrees[atoms[role.atom].relation][row] = 0;
    }
  }
}

// Atoms of one table get one list, so that the engine partitions it once.
Inputs rows_left(const Scene& scene, const std::vector<ir::Atom>& atoms, const Degrees& degrees) {
  std::map<ir::RelationId, RowList> lists;
  for (const auto& [relation, of_table] : degrees) {
    Buffer<RowId> rows;
    rows.reserve(std::ranges::count_if(of_table, [](float degree) { return degree > 0; }));
    for (RowId row = 0; row < of_table.size(); ++row) {
      if (of_table[row] > 0) rows.push_back(row);
    }
    lists[relation] = share(std::move(rows));
  }
  Inputs inputs;
  for (const ir::Atom& atom : atoms)
    inputs.push_back(Tuples::all_rows(atom.var, scene.runtime.tables[atom.relation]).take(lists[atom.relation]));
  return inputs;
}

}  // namespace

Peeling peel_heavy_rows(Scene& scene, const Clause& clause, const Findings& findings, std::size_t most_listed) {
  const ir::Rule& rule = scene.program.rules[clause.rule];
  const std::vector<ir::Atom>& atoms = rule.premise.atoms;
  const Detection& detection = *scene.detections[clause.rule];
  if (atoms.size() == 1 || detection.violations <= most_listed)
    return {.rest = scene.violating_inputs(clause.rule), .listable = true};

  Scene::Answers answers{detection.violations};
  const bool whole_rule = scene.clauses(clause.rule).size() == 1;
  if (!whole_rule) answers = scene.count(clause.conditions, scene.violating_inputs(clause.rule));
  Peeling peeling;
  for (int round = 0;; ++round) {
    Degrees degrees = degrees_of(atoms, round == 0 && whole_rule ? detection.row_counts : answers.by_atom);
    answers.by_atom.clear();
    const Spread spread = spread_of(degrees);
    const double threshold = std::max(standing_out * spread.median, std::sqrt(spread.most * spread.median));
    // The rows that share a key are all alike, however many they are.
    const bool all_alike = rule.dependency && rule.dependency->dependent.empty();
    const bool stalled = all_alike || round == most_rounds || spread.most < threshold;
    drop_explained(atoms, clause, findings, degrees);
    if (answers.total <= most_listed || stalled) {
      peeling.listable = answers.total <= std::max<Count>(most_listed, std::min<Count>(most_linear, 4 * spread.rows));
      peeling.rest = rows_left(scene, atoms, degrees);
      return peeling;
    }
    for (auto& [relation, of_table] : degrees) {
      for (RowId row = 0; row < of_table.size(); ++row) {
        if (of_table[row] >= threshold) peeling.heavy.push_back({{relation, row}, std::exchange(of_table[row], 0.0F)});
      }
    }
    const Inputs inputs = rows_left(scene, atoms, degrees);
    degrees.clear();
    answers = scene.count(clause.conditions, inputs);
  }
}

}  // namespace limno::blame
