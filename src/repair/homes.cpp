#include "repair/homes.h"

#include <algorithm>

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

}  // namespace limno::blame
