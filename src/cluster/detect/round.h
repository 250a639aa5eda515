#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/detect/summary.h"
#include "cluster/detect/survey.h"
#include "cluster/plan/exchange.h"

// The driver's half of detection: one check or one update, from relations to merged summaries.
namespace limno::cluster::detect {

struct Round {
  const Agenda& agenda;
  std::string subject;        // the first argument of each task, from which it makes the agenda again
  std::vector<RuleId> rules;  // to count
  Supplies supplies;
  PlanOptions options;
  std::size_t examples = 0;
  std::size_t homes = 1;  // the same for a check and all its updates

  // The pieces to survey, if any, and the rules to survey them for.
  std::vector<RuleId> surveyed;
  std::vector<Dataset> new_pieces, deleted_pieces;

  // Of an update.
  std::uint32_t generation = 0;
  std::vector<ChangedIds> changes;
  std::optional<Dataset> earlier_counts;  // Counted::counts of the check and of all the updates since
};

// A stage of the exchange, which can be mapped again for the violations themselves.
struct CountedStage {
  struct Share {
    PartitionName partition;
    RuleId rule = 0;
    Count added = 0, removed = 0;
  };
  Dataset data;
  Assignment work;
  bool shuffled = true;
  std::vector<Share> shares;  // those with any violation
};

struct Counted {
  // As the agenda's rules. The totals of an update have a meaning only as `added` less `removed`, but for `violations`.
  std::vector<Summary> rules;
  Survey survey;
  std::vector<CountedStage> stages;
  // Parcels (homes.h) with the counts of the rules that `counts_rows`. None if there is no such rule.
  std::optional<Dataset> counts;
  std::vector<std::pair<RuleId, Diagnostic>> notes;
  std::uint64_t blocks = 0, split = 0, rows_shipped = 0;
};

// Plans and routes, and counts nothing. A rule that is refused gets its error.
Counted plan_round(Cluster& cluster, const Round& round, const Context& context);

// After the planner's statistics, a check takes one collect, and an update a second if rows' counts moved.
Counted count_round(Cluster& cluster, const Round& round, const Context& context);

}  // namespace limno::cluster::detect
