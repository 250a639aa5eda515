#include "repair/ranking.h"

#include <algorithm>
#include <cmath>

#include "repair/cover.h"
#include "repair/flaws.h"
#include "repair/slips.h"
#include "repair/swaps.h"
#include "repair/traits.h"
#include "repair/verdicts.h"
#include "repair/voter_quality.h"

namespace limno::blame {
namespace {

// Scores that differ only by rounding are ties, which the number of violations breaks.
double rounded(double score) {
  const double thousandths = std::floor(score * 1000 + 1e-6) / 1000;
  return std::clamp(thousandths, bystander_score, score >= betting_score ? 0.999 : 0.599);
}

}  // namespace

// The surest evidence comes first, and each step passes over what the earlier ones have explained.
Findings weigh_evidence(Scene& scene, std::span<const Cell> kept) {
  Findings findings(kept);
  find_misfits(scene, findings);
  find_flaws(scene, findings);
  find_swaps(scene, findings);
  find_slips(scene, findings);
  for (ir::RelationId relation = 0; relation < scene.program.relations.size(); ++relation) {
    Election election = hold_election(scene, relation, findings);
    weigh_voters(scene, election);
    judge_votes(scene, election, findings);
  }
  excuse_traits(scene, findings);
  cover_violations(scene, findings);
  return findings;
}

// One pass over each column that has suspects, which holds only a morsel of degrees at a time.
void score_cells(const Scene& scene, const Hypergraph& graph, const Findings& findings, std::span<const Cell> kept,
                 const TakeStandings& take) {
  const Context& context = scene.runtime.context;
  std::map<Place, std::vector<std::pair<RowId, double>>> scores;  // a kept cell has a negative one
  for (const Place& place : graph.places()) scores[place];
  for (const auto& [place, of_column] : findings.by_column()) {
    auto& marked = scores[place];
    for (const auto& [row, finding] : of_column) marked.emplace_back(row, rounded(finding.score));
  }
  for (const Cell cell : kept) {
    if (const auto found = scores.find({cell.relation, cell.column}); found != scores.end())
      found->second.emplace_back(cell.row, -1);
  }

  struct alignas(64) Worker {
    std::vector<Standing> standings;
    std::vector<Count> degrees;
  };
  std::vector<Worker> workers(context.threads);
  for (auto& entry : scores) {
    const Place place = entry.first;
    auto& marked = entry.second;
    std::ranges::sort(marked);
    parallel_ranges(context, scene.table(place.first).rows, [&](std::size_t begin, std::size_t end, unsigned id) {
      Worker& worker = workers[id];
      worker.standings.clear();
      worker.degrees.assign(end - begin, 0);
      graph.add_degrees(place, begin, worker.degrees);
      auto next = std::ranges::lower_bound(marked, begin, {}, &std::pair<RowId, double>::first);
      for (auto row = static_cast<RowId>(begin); row < end; ++row) {
        const Count degree = worker.degrees[row - begin];
        double score = degree > 0 ? bystander_score : 0;
        if (next != marked.end() && next->first == row) score = next->second;
        while (next != marked.end() && next->first == row) ++next;
        if (score > 0) worker.standings.push_back({degree, score, {place.first, row, place.second}});
      }
      if (!worker.standings.empty()) take(worker.standings, id);
    });
  }
}

std::vector<std::uint32_t> rules_against(Cell cell, const Hypergraph& graph, const Findings& findings) {
  std::vector<std::uint32_t> rules = graph.rules_of(cell);
  const Finding* const finding = rules.empty() ? findings.find(cell) : nullptr;
  if (finding != nullptr && finding->rule != no_rule) rules = {finding->rule};
  return rules;
}

Suspect suspect_of(const Standing& standing, std::vector<std::uint32_t> rules, Ranking ranking) {
  return {.cell = standing.cell,
          .violations = standing.violations,
          .rules = std::move(rules),
          .score = ranking == Ranking::count ? static_cast<double>(standing.violations) : standing.score,
          .likely = standing.is_likely()};
}

}  // namespace limno::blame
