#include "repair/voter_quality.h"

#include <algorithm>
#include <cmath>

namespace limno::blame {
namespace {

constexpr int rounds = 5;

struct Record {
  double right = 0, trials = 0;

  double log_likelihood() const {
    const auto term = [&](double part) { return part > 0 ? part * std::log(part / trials) : 0; };
    return term(right) + term(trials - right);
  }
};

bool reads(const Poll& poll, ColumnId column) {
  return poll.column == column || std::ranges::count(poll.electorate->key, column) > 0;
}

// Only the rows of open groups are looked at, so the cost follows the dirt and not the table.
class Voters {
 public:
  explicit Voters(const Election& election) : election_(election) {
    place_ = Buffer<RowId>::filled(election.electorates.front().group_of_row.size(), no_row);
    for (const Poll& poll : election.polls) {
      for (const RowId row : poll.open_rows) {
        if (place_[row] != no_row) continue;
        place_[row] = static_cast<RowId>(rows_.size());
        rows_.push_back(row);
      }
    }
  }

  ColumnValues by(const Column& column, Runtime& runtime) const { return {share(column.take(rows_)), runtime}; }
  RowId source_of(RowId row, const ColumnValues& sources) const { return sources.id(place_[row]); }

  // To leave a gap is as careless as to dissent.
  std::vector<Record> records(const ColumnValues& sources, ColumnId column) const {
    std::vector<Record> records(sources.first_rows().size());
    for (const Poll& poll : election_.polls) {
      if (reads(poll, column)) continue;
      for (const Party& party : poll.parties) {
        if (party.is_null && poll.is_sparse) continue;
        for (const RowId row : poll.rows(party)) {
          Record& record = records[source_of(row, sources)];
          record.trials += 1;
          record.right += party.belief;
        }
      }
    }
    return records;
  }

 private:
  const Election& election_;
  Buffer<RowId> place_, rows_;
};

// What a rate for each source explains beyond one rate for all, by the Bayesian information criterion.
double gain(const std::vector<Record>& records) {
  Record all;
  double apart = 0, sources = 0;
  for (const Record& record : records) {
    all.right += record.right;
    all.trials += record.trials;
    apart += record.log_likelihood();
    sources += record.trials > 0 ? 1 : 0;
  }
  return sources < 2 ? 0 : apart - all.log_likelihood() - sources * std::log(all.trials) / 2;
}

// Whether weights could change anything: somewhere the losers have a third of the votes.
bool has_close_vote(const Poll& poll) {
  return std::ranges::any_of(poll.outcomes, [](const Outcome& outcome) {
    return outcome.voters > 1 && 3.0 * outcome.votes <= 2.0 * outcome.voters;
  });
}

}  // namespace

void weigh_voters(Scene& scene, Election& election) {
  if (std::ranges::none_of(election.polls, has_close_vote)) return;
  const Table& table = scene.table(election.relation);
  const Voters voters(election);
  ColumnId best = whole_row;
  double best_gain = 0;
  for (ColumnId id = 0; id < table.columns.size(); ++id) {
    if (!table.columns[id]) continue;
    scene.runtime.context.check_cancelled();
    const double found = gain(voters.records(voters.by(*table.columns[id], scene.runtime), id));
    if (found <= best_gain) continue;
    best = id;
    best_gain = found;
  }
  if (best == whole_row) return;

  const ColumnValues sources = voters.by(*table.columns[best], scene.runtime);
  for (int round = 0; round < rounds; ++round) {
    scene.runtime.context.check_cancelled();
    std::vector<double> weights;
    for (const Record& record : voters.records(sources, best))
      weights.push_back(vote_weight(record.right, record.trials));
    for (Poll& poll : election.polls) {
      if (!reads(poll, best)) count_votes(poll, [&](RowId row) { return weights[voters.source_of(row, sources)]; });
    }
  }
}

}  // namespace limno::blame
