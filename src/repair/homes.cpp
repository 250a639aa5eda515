#include "repair/homes.h"

#include <algorithm>
#include <cmath>

#include "repair/spelling.h"

namespace limno::blame {

template <typename RowOf>
std::optional<std::uint64_t> Homes::signature(RowOf row_of) const {
  std::uint64_t hash = 0;
  for (const Poll* poll : polls_) {
    const RowId row = row_of(*poll);
    if (row == no_row || poll->values->is_null(row)) return std::nullopt;
    hash = (hash + poll->values->id(row) + 1) * 0x9E3779B97F4A7C15ULL;
  }
  return hash;
}

Homes::Homes(const Scene& scene, const Election& election, const Electorate& electorate)
    : table_(scene.table(election.relation)), electorate_(electorate) {
  for (const std::size_t poll : electorate.polls) polls_.push_back(&election.polls[poll]);
  double groups = 0, alone = 0;
  for (RowId group = 0; group < electorate.sizes.size(); ++group) {
    if (electorate.sizes[group] < 2) continue;
    const auto hash = signature([group](const Poll& poll) { return poll.outcomes[group].winner; });
    if (!hash) continue;
    std::vector<RowId>& alike = groups_[*hash];
    groups += 1;
    alone += alike.empty() ? 1 : alike.size() == 1 ? -1 : 0;
    if (alike.size() < most_homes) alike.push_back(group);
  }
  distinctness_ = alone / (groups + 1);
}

std::vector<Homes::Home> Homes::of(RowId row) const {
  std::vector<Home> homes;
  const auto hash = signature([row](const Poll& /*poll*/) { return row; });
  const auto found = hash ? groups_.find(*hash) : groups_.end();
  if (found == groups_.end()) return homes;
  for (const RowId group : found->second) {
    const auto matches = [&](const Poll* poll) {
      return poll->values->id(poll->outcomes[group].winner) == poll->values->id(row);
    };
    if (group == electorate_.group_of_row[row] || !std::ranges::all_of(polls_, matches)) continue;
    Home home{polls_.front()->outcomes[group].winner, electorate_.sizes[group]};
    std::size_t changes = 0;
    for (const ColumnId id : electorate_.key) {
      const Column& column = *table_.columns[id];
      if (column.value(row) == column.value(home.row)) continue;
      ++changes;
      home.column = id;
      home.looks_alike = looks_alike(column.spelling(row), column.spelling(home.row));
    }
    if (changes == 1) homes.push_back(home);
  }
  return homes;
}

bool Homes::is_more_like(RowId row, RowId home, RowId other) const {
  constexpr std::size_t probes = 256;
  // The logarithm of about fifty to one against a coincidence.
  constexpr double least_surprise = 4;
  double for_home = 0, for_other = 0;
  for (ColumnId id = 0; id < table_.columns.size(); ++id) {
    const Column* column = table_.columns[id].get();
    if (column == nullptr || column->state(row) != State::value || std::ranges::count(electorate_.key, id) > 0 ||
        std::ranges::count(polls_, id, &Poll::column) > 0)
      continue;
    const Value value = column->value(row);
    const bool at_home = value == column->value(home);
    if (at_home == (value == column->value(other))) continue;
    double tried = 1, equal = 1;
    for (std::size_t probe = 0; probe < column->size; probe += (column->size / probes) | 1U) {
      tried += 1;
      equal += column->value(probe) == value ? 1 : 0;
    }
    (at_home ? for_home : for_other) += std::log(tried / equal);
  }
  return for_home >= least_surprise + 3 * for_other;
}

}  // namespace limno::blame
