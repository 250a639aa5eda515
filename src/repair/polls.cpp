#include "repair/polls.h"

#include <algorithm>
#include <cmath>

#include "engine/join/grouping.h"
#include "repair/spelling.h"

namespace limno::blame {
namespace {

// A value that looks like one this many times commoner in its column is probably a slip for it.
constexpr std::uint32_t much_commoner = 3;
constexpr double slip_prior = -1.5;
// A kept value wins a tie. Against a majority it is an exception, and does not make the others wrong.
constexpr double kept_prior = 2;
// The chance that two rows agree, in a column of about five classes and in one of about twenty.
constexpr double few_classes = 0.2, some_classes = 0.05;

Electorate gather_voters(Scene& scene, const ir::Rule& rule) {
  const ir::Atom& atom = rule.premise.atoms[0];
  const Table& table = scene.table(atom.relation);
  Electorate electorate{.key = rule.dependency->key, .group_of_row = Buffer<RowId>::filled(table.rows, no_row)};
  ir::Exprs key, filter = rule.dependency->filter;
  for (const ColumnId id : electorate.key) {
    key.push_back(ir::column(atom.var, id, table.schema[id].type));
    if (table.columns[id]->nulls > 0)
      filter.push_back(ir::condition(ir::Op::negation, {ir::condition(ir::Op::is_null, {key.back()})}));
  }
  Tuples rows = Tuples::all_rows(atom.var, scene.runtime.tables[atom.relation]);
  if (!filter.empty()) rows = filter_tuples(rows, filter, scene.runtime);
  const Grouping groups = group_items(key, rows, scene.runtime);
  electorate.sizes = Buffer<std::uint32_t>::zeroed(groups.first_items.size());
  for (std::size_t item = 0; item < rows.size; ++item) {
    electorate.group_of_row[rows.bindings[0].row(item)] = groups.group_of_item[item];
    ++electorate.sizes[groups.group_of_item[item]];
  }
  return electorate;
}

std::string electorate_name(const ir::Dependency& dependency) {
  std::vector<ColumnId> key = dependency.key;
  std::ranges::sort(key);
  std::string name;
  for (const ColumnId id : key) name += std::to_string(id) + ',';
  for (const ir::ExprPtr& test : dependency.filter)
    name += ';' + ir::fingerprint(*test, [](ir::VarId) { return std::string(); });
  return name;
}

void form_parties(Poll& poll) {
  const Buffer<RowId>& group_of_row = poll.electorate->group_of_row;
  const Buffer<std::uint32_t>& sizes = poll.electorate->sizes;
  const ColumnValues& values = *poll.values;
  poll.outcomes = Buffer<Outcome>::filled(sizes.size(), {});
  Buffer<RowId> first_value(sizes.size());
  for (RowId row = 0; row < group_of_row.size(); ++row) {
    const RowId group = group_of_row[row];
    if (group == no_row || values.is_null(row)) continue;
    Outcome& outcome = poll.outcomes[group];
    if (outcome.voters++ == 0) {
      outcome.winner = row;
      first_value[group] = values.id(row);
    }
    outcome.votes += values.id(row) == first_value[group] ? 1 : 0;
  }

  struct Ballot {
    RowId group, value, row;
    auto operator<=>(const Ballot&) const = default;
  };
  Buffer<Ballot> ballots;
  for (RowId row = 0; row < group_of_row.size(); ++row) {
    const RowId group = group_of_row[row];
    if (group != no_row && poll.outcomes[group].voters > 0 && poll.outcomes[group].votes < sizes[group])
      ballots.push_back({group, values.id(row), row});
  }
  std::sort(ballots.begin(), ballots.end());
  for (std::uint32_t i = 0; i < ballots.size(); ++i) {
    const Ballot& ballot = ballots[i];
    if (i == 0 || ballot.group != ballots[i - 1].group || ballot.value != ballots[i - 1].value)
      poll.parties.push_back({.group = ballot.group, .begin = i, .is_null = values.is_null(ballot.row)});
    poll.parties.back().end = i + 1;
    poll.open_rows.push_back(ballot.row);
  }
}

template <typename Use>
void for_open_groups(Poll& poll, Use use) {
  for (Party* begin = poll.parties.begin(); begin != poll.parties.end();) {
    Party* end =
        std::find_if(begin, poll.parties.end(), [&](const Party& party) { return party.group != begin->group; });
    use(std::span(begin, end));
    begin = end;
  }
}

// Whether a dissenter has company in its group far more often than the poll's rate of dissent explains.
bool dissent_gathers(Poll& poll) {
  double echoes = 0, expected = 0;
  for_open_groups(poll, [&](std::span<const Party> parties) {
    const auto votes = [](const Party& party) { return party.is_null ? 0 : party.size(); };
    const Party& leader = *std::ranges::max_element(parties, {}, votes);
    const double others = poll.outcomes[leader.group].voters - 2.0;
    for (const Party& party : parties) {
      if (&party == &leader || party.is_null) continue;
      echoes += party.size() > 1 ? party.size() : 0;
      expected += party.size() * (1 - std::pow(1 - poll.dissent, others));
    }
  });
  // Echoes come in twos, which doubles their variance.
  return echoes >= 20 && echoes > expected + 3 * std::sqrt(2 * expected);
}

// The sums start as if one pair had agreed, so that a table of three rows still has an opinion.
void measure(Poll& poll) {
  double votes = 0, dissenting = 0, pairs = 0, agreeing = 0, neighbours = 0;
  for (RowId group = 0; group < poll.outcomes.size(); ++group) {
    const double voters = poll.outcomes[group].voters;
    votes += voters > 1 ? voters : 0;
    pairs += voters * (voters - 1);
    neighbours += voters * (poll.electorate->sizes[group] - 1.0);
  }
  agreeing = pairs;
  for_open_groups(poll, [&](std::span<const Party> parties) {
    const double voters = poll.outcomes[parties.front().group].voters;
    std::uint32_t most = 0;
    for (const Party& party : parties) {
      if (party.is_null) continue;
      most = std::max(most, party.size());
      agreeing -= party.size() * (voters - party.size());
    }
    dissenting += voters - most;
  });
  const auto cells = static_cast<double>(poll.values->column().size - poll.values->column().nulls);
  const double by_chance = (poll.values->equal_pairs() - agreeing) / (cells * (cells - 1) - pairs + 2);
  poll.agreement = std::clamp(((agreeing + 2) / (pairs + 2) - by_chance) / (1 - by_chance), 0.0, 1.0);
  // A few votes are too few to show that dissent is common.
  poll.dissent = dissenting / (votes + 16);
  poll.fill = (pairs + 2) / (neighbours + 2);
  // In a column of a few classes, a null that is common is one more class, such as "does not apply". With a dozen
  // classes it is so if it prevails, or if the key only makes a class probable.
  const Column& column = poll.values->column();
  poll.has_classes = poll.values->equal_pairs() > some_classes * cells * cells;
  const bool is_class =
      by_chance > few_classes || (poll.has_classes && (poll.dissent > 0.01 || 2 * column.nulls > column.size));
  poll.is_sparse = poll.fill < 0.5 || (is_class && column.nulls > 10 + column.size / 10);
  poll.is_tendency = by_chance > few_classes && dissent_gathers(poll);
}

void weigh_values(Poll& poll, ir::RelationId relation, const Findings& findings, const Context& context) {
  const ColumnValues& values = *poll.values;
  for_open_groups(poll, [&](std::span<Party> parties) {
    context.check_cancelled();
    const auto frequency = [&](const Party& party) {
      return party.is_null ? 0 : values.rows_like(poll.first_row(party));
    };
    const Party& commonest = *std::ranges::max_element(parties, {}, frequency);
    const std::string common = values.column().spelling(poll.first_row(commonest));
    for (Party& party : parties) {
      party.is_kept = std::ranges::any_of(poll.rows(party),
                                          [&](RowId row) { return findings.is_kept({relation, row, poll.column}); });
      if (party.is_kept) party.prior = kept_prior;
      if (party.is_null || party.is_kept) continue;
      const RowId row = poll.first_row(party);
      party.prior = -std::log(values.oddness(row));
      if (much_commoner * frequency(party) <= frequency(commonest) &&
          looks_alike(values.column().spelling(row), common))
        party.prior += slip_prior;
      // However many rows repeat a flaw, a sound value beats it.
      if (findings.is_likely({relation, row, poll.column})) party.prior -= 20.0 * party.size();
    }
  });
}

}  // namespace

double vote_weight(double right, double trials) {
  constexpr double wrong_values = 5, least = 0.05;
  return std::max(least, std::log(wrong_values * (right + 1) / (trials - right + 1)));
}

void count_votes(Poll& poll, const std::function<double(RowId)>& weight_of) {
  for_open_groups(poll, [&](std::span<Party> parties) {
    const Party* best = nullptr;
    for (Party& party : parties) {
      if (party.is_null) continue;
      party.belief = party.prior;
      for (const RowId row : poll.rows(party)) party.belief += weight_of(row);
      if (best == nullptr || party.belief > best->belief) best = &party;
    }
    if (best == nullptr) return;
    const double top = best->belief;
    double sum = 0;
    for (Party& party : parties) sum += party.belief = party.is_null ? 0 : std::exp(party.belief - top);
    for (Party& party : parties) party.belief /= sum;
    Outcome& outcome = poll.outcomes[best->group];
    outcome = {poll.first_row(*best), best->size(), outcome.voters, static_cast<float>(best->belief)};
  });
}

Election hold_election(Scene& scene, ir::RelationId relation, const Findings& findings) {
  Election election{relation};
  std::map<std::string, Electorate*> electorates;
  for (std::uint32_t id = 0; id < scene.program.rules.size(); ++id) {
    const ir::Rule& rule = scene.program.rules[id];
    if (!scene.is_voted_on(id) || rule.premise.atoms[0].relation != relation) continue;
    Electorate*& electorate = electorates[electorate_name(*rule.dependency)];
    if (electorate == nullptr) electorate = &election.electorates.emplace_back(gather_voters(scene, rule));
    for (const ColumnId column : rule.dependency->dependent) {
      scene.runtime.context.check_cancelled();
      const auto is_held = [&](std::size_t poll) { return election.polls[poll].column == column; };
      if (std::ranges::any_of(electorate->polls, is_held) || std::ranges::count(electorate->key, column) > 0) continue;
      electorate->polls.push_back(election.polls.size());
      Poll& poll = election.polls.emplace_back(Poll{id, column, electorate, &scene.values(relation, column)});
      form_parties(poll);
      measure(poll);
      weigh_values(poll, relation, findings, scene.runtime.context);
      const double rows = static_cast<double>(scene.table(relation).rows);
      const double weight = vote_weight(rows * (1 - poll.dissent), rows);
      count_votes(poll, [weight](RowId /*row*/) { return weight; });
    }
  }
  return election;
}

}  // namespace limno::blame
