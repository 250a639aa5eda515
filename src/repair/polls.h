#pragma once

#include <deque>

#include "repair/findings.h"

// Under a functional dependency, the rows with one key vote on each dependent column.
namespace limno::blame {

// The rows of a table by a key, for all the dependencies with that key and filter.
struct Electorate {
  std::vector<ColumnId> key;
  Buffer<RowId> group_of_row;  // no_row for a row that is filtered out or has a null in its key
  Buffer<std::uint32_t> sizes;
  std::vector<std::size_t> polls;
};

// The rows of one group with one value.
struct Party {
  RowId group = 0;
  std::uint32_t begin = 0, end = 0;  // in Poll::open_rows
  bool is_null = false;
  bool is_kept = false;  // a person has vouched for one of its rows
  double prior = 0;      // the logarithm of how plausible the value is in itself
  double belief = 0;     // that it is the group's true value

  std::uint32_t size() const { return end - begin; }
};

struct Outcome {
  RowId winner = no_row;  // a row with the winning value, if any has a value
  std::uint32_t votes = 0, voters = 0;
  float belief = 1;
};

struct Poll {
  std::uint32_t rule = 0;
  ColumnId column = 0;
  const Electorate* electorate = nullptr;
  const ColumnValues* values = nullptr;

  Buffer<Outcome> outcomes;  // by group
  // The groups that are not of one mind, and their rows, by group and then by value.
  Buffer<RowId> open_rows;
  Buffer<Party> parties;

  double dissent = 0;    // the share of votes that are not for their group's commonest value
  double agreement = 0;  // how far pairs in a group agree beyond pairs in different ones, from 0 to 1 (Cohen's kappa)
  double fill = 0;       // the chance that a row has a value, given that another in its group has

  bool has_classes = false;  // the column has a few values that many rows share
  bool is_sparse = false;    // nulls are usual in the column, and so are no gaps
  bool is_tendency = false;  // dissent among a few classes gathers in some groups, as errors would not

  RowId first_row(const Party& party) const { return open_rows[party.begin]; }
  std::span<const RowId> rows(const Party& party) const { return {open_rows.data() + party.begin, party.size()}; }
  bool wins(const Party& party) const { return outcomes[party.group].winner == first_row(party); }
  // Null for a row that takes no part, or whose group has no value.
  const Outcome* outcome_for(RowId row) const {
    const RowId group = electorate->group_of_row[row];
    return group == no_row || outcomes[group].winner == no_row ? nullptr : &outcomes[group];
  }
};

struct Election {
  ir::RelationId relation = 0;
  std::deque<Electorate> electorates;
  std::vector<Poll> polls;
};

// All the polls of one source. A value that `findings` already bets against is unlikely to win.
Election hold_election(Scene& scene, ir::RelationId relation, const Findings& findings);

// The weight of a vote from a voter who is right this often: its log odds, if a wrong vote is for one of a few values.
double vote_weight(double right, double trials);

// Sets the beliefs and winners of the open groups.
void count_votes(Poll& poll, const std::function<double(RowId)>& weight_of);

}  // namespace limno::blame
