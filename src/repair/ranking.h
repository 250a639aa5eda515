#pragma once

#include <functional>

#include "repair/findings.h"
#include "repair/hypergraph.h"

// The steps of find_suspects, for those who keep a ranking and ask about it later.
namespace limno::blame {

// The score of a cell against which there is nothing but the company that it keeps.
constexpr double bystander_score = 0.01;

// All that decides a suspect's rank.
struct Standing {
  Count violations = 0;
  double score = 0;
  Cell cell;

  bool is_likely() const { return score >= betting_score; }
};

inline bool ranks_before(const Standing& a, const Standing& b, Ranking ranking) {
  if (a.violations != b.violations && (ranking == Ranking::count || a.score == b.score))
    return a.violations > b.violations;
  return a.score != b.score ? a.score > b.score : a.cell < b.cell;
}

Findings weigh_evidence(Scene& scene, std::span<const Cell> kept);

// Hands over every suspect from several threads, as stretches of one column with rising rows. None is empty.
using TakeStandings = std::function<void(std::span<const Standing> some, unsigned worker)>;
void score_cells(const Scene& scene, const Hypergraph& graph, const Findings& findings, std::span<const Cell> kept,
                 const TakeStandings& take);

// Those of its violations, or else the one that revealed it.
std::vector<std::uint32_t> rules_against(Cell cell, const Hypergraph& graph, const Findings& findings);

// With no suggestion or reason yet.
Suspect suspect_of(const Standing& standing, std::vector<std::uint32_t> rules, Ranking ranking);

}  // namespace limno::blame
