#pragma once

#include <array>
#include <map>
#include <mutex>

#include "api/evidence.h"
#include "api/reviewed_workspace.h"
#include "repair/edges.h"
#include "repair/ranking.h"
#include "workspace/decisions.h"

// In a review, a RowRef or Cell holds a row's number, which outlasts changes, unless it is called a place.
namespace limno::review {

// The lesser row first.
using RowPair = std::pair<RowRef, RowRef>;

struct PairVerdict {
  Action action = Action::confirm;
  std::uint64_t step = 0;
};
using PairVerdicts = std::map<RowPair, PairVerdict>;

// The latest that stands for each pair.
PairVerdicts pair_verdicts(const Workspace& workspace, std::span<const Step> steps);

// The names of its sources, columns and rules. Where two states of a workspace agree on it, so do their ids.
std::vector<std::string> shape_of(const Workspace& workspace);

constexpr std::uint32_t no_index = UINT32_MAX;

struct ListedSuspect {
  Count violations = 0;
  double score = 0;
  blame::Cell cell;
  RowId place = no_row;             // in the ranked table; none for one that the ranking says nothing of
  std::uint32_t rules = 0;          // which set of them
  std::uint32_t advice = no_index;  // in RankedWorkspace::advice

  blame::Standing standing() const { return {violations, score, cell}; }
};

// Suspects, counted by what they can be filtered by.
struct SuspectCounts {
  std::int64_t total = 0, likely = 0;
  std::vector<std::int64_t> by_rule;
  std::map<blame::Place, std::int64_t> by_column;

  void add(const ListedSuspect& suspect, std::span<const std::uint32_t> rules, std::int64_t amount);
};

// All the suspects of one commit, and what it takes to explain any of them. Any thread may read it.
class RankedWorkspace {
 public:
  // Rules that cannot be evaluated go in `problems`. `job` must outlive it.
  RankedWorkspace(const std::filesystem::path& folder, const Job& job);

  const Workspace& workspace() const { return reviewed_.workspace; }
  const BoundProgram& bound() const { return reviewed_.loaded.bound; }
  const Table& table(ir::RelationId source) const { return *reviewed_.loaded.tables[source]; }

  // Its index in `suspects`, or no_index.
  std::uint32_t find(blame::Cell cell) const;
  // These take any cell, also one whose row is not in the ranked table.
  bool is_kept(blame::Cell cell) const;
  std::map<std::uint32_t, Count> degrees_of(blame::Cell cell) const;
  // False if there are more than `most`.
  bool find_edges(blame::Cell cell, std::size_t most, blame::Edges& edges) const;

  // `suspect.cell` is a place.
  std::string reason_for(const blame::Suspect& suspect) const;

  std::uint64_t commit = 0;
  std::vector<std::string> shape, rule_names, problems;
  std::vector<Prefix> prefixes;

  Buffer<ListedSuspect> suspects;               // by source, column and row
  std::array<Buffer<std::uint32_t>, 2> orders;  // as blame::Ranking
  std::vector<std::vector<std::uint32_t>> rule_sets;
  std::vector<blame::Suspect> advice;  // of those with a suggestion
  SuspectCounts counts;

  struct Duplicate {
    RowPair rows;
    std::uint32_t rule = 0;

    auto operator<=>(const Duplicate&) const = default;
  };
  std::vector<std::uint32_t> duplicate_rules;
  std::vector<Duplicate> duplicates;  // rising; rejected pairs too
  bool has_more_duplicates = false;
  PairVerdicts verdicts;

 private:
  std::optional<blame::Cell> place_of(blame::Cell cell) const;
  void list_suspects();
  void advise();
  void list_duplicates(const Context& context);

  CheckReport report_;
  const ReviewedWorkspace reviewed_;
  Evidence evidence_;
  const std::vector<const Detection*> detections_;
  mutable blame::Scene scene_;
  const blame::Hypergraph graph_;
  const blame::Findings findings_;
  mutable std::mutex finder_mutex_;
  mutable blame::EdgeFinder finder_;
};

}  // namespace limno::review
