#include "discover/denial/row_trial.h"

#include <algorithm>
#include <numeric>

#include "discover/denial/removal.h"
#include "discover/statistics.h"

namespace limno::discovery::denial {
namespace {

using Test = PairPredicate::Test;
using Operands = std::vector<std::vector<Operand>>;

constexpr std::size_t largest_group = 1024, most_rows = 4096;
constexpr std::uint64_t steps_a_row = 200;  // of one count of the rows to remove

// Whole groups as far as can be, since a thinned group hides its conflicts.
Groups choose_groups(const Groups& all, Random& random) {
  Groups chosen;
  for (const RowId group : draw_rows(all.size(), all.size(), random)) {
    if (chosen.members.size() >= most_rows) break;
    chosen.add(all[group].first(std::min(all[group].size(), largest_group)));
  }
  return chosen;
}

std::vector<Operand> operands_of(const Readings& readings, const PairPredicate& predicate, const Places& places) {
  const ColumnId end = predicate.test == Test::overlaps ? predicate.end : predicate.column;
  std::vector<Operand> operands;
  for (const Place place : places) {
    operands.push_back({readings.values[predicate.column][place], readings.values[end][place]});
  }
  return operands;
}

Operands operands_of(const Readings& readings, const PairRule& rule, const Places& places) {
  Operands operands;
  for (const PairPredicate& predicate : rule.forbidden) operands.push_back(operands_of(readings, predicate, places));
  return operands;
}

// For each of the places, a random one of its group among `groups`, and no two the same.
Places stand_ins(const Places& places, const Groups& groups, std::size_t rows, Random& random) {
  Places stand_in(rows);
  for (std::size_t at = 0; at < groups.size(); ++at) {
    const std::span<const Place> group = groups[at];
    const std::vector<RowId> order = draw_rows(group.size(), group.size(), random);
    for (std::size_t member = 0; member < group.size(); ++member) stand_in[group[member]] = group[order[member]];
  }
  Places result;
  for (const Place place : places) result.push_back(stand_in[place]);
  return result;
}

// The shuffle that harms the rule least.
Removal mildest_shuffle(const Readings& readings, const PairRule& rule, const Places& complete, const Groups& groups,
                        Random& random) {
  std::vector<Removal> shuffles;
  for (const ColumnId column : rule.equal) {
    std::vector<ColumnId> others = rule.equal;
    std::erase(others, column);
    const Places places = stand_ins(groups.members, group_by(readings, complete, others), readings.size, random);
    shuffles.push_back(rows_to_remove(rule.forbidden, operands_of(readings, rule, places), groups));
  }
  for (std::size_t at = 0; at < rule.forbidden.size(); ++at) {
    const bool spans = rule.forbidden[at].test == Test::overlaps;
    if (spans && !rule.equal.empty()) continue;
    Operands operands = operands_of(readings, rule, groups.members);
    // A group that is all of one value stays so in any order, so a difference takes its values from any row.
    const Groups among = rule.forbidden[at].test == Test::differs ? group_by(readings, complete, {}) : groups;
    std::vector<Operand> shuffled =
        operands_of(readings, rule.forbidden[at], stand_ins(groups.members, among, readings.size, random));
    // Spans exchange their lengths; exchanged whole, they would overlap no more than before.
    for (std::size_t member = 0; spans && member < shuffled.size(); ++member) {
      const double start = operands[at][member].value;
      shuffled[member] = {start, start + (shuffled[member].end - shuffled[member].value)};
    }
    operands[at] = std::move(shuffled);
    shuffles.push_back(rows_to_remove(rule.forbidden, operands, groups));
  }
  return std::ranges::min(shuffles, {}, &Removal::removed);
}

// An error strikes any group alike, and its row conflicts with nearly as many others as a shuffled row does. The
// exceptions to a mere trend come in runs, and conflict only with their neighbours.
bool looks_like_dirt(const Removal& actual, const Removal& shuffled) {
  if (actual.removed <= 0.005 * shuffled.removed) return true;
  const double rate = actual.removed / actual.rows;
  // A random value passes a third of the others on average, and a shuffle inverts half of the pairs.
  return actual.violations / actual.removed >= 0.4 * (2 * shuffled.violations / shuffled.rows) &&
         actual.removed_together <= 2 + 3 * rate * rate * actual.pairs;
}

}  // namespace

std::optional<double> try_on_rows(Search& search, const Readings& readings, const PairRule& rule) {
  const std::vector<ColumnId> columns = rule.columns();
  const Places complete = readings.complete(columns);
  const Groups groups = choose_groups(group_by(readings, complete, rule.equal), search.random);
  const std::uint64_t steps = steps_a_row * groups.members.size() + 4 * readings.size;
  if (groups.size() == 0 || !search.spend(steps)) return std::nullopt;
  const Removal actual = rows_to_remove(rule.forbidden, operands_of(readings, rule, groups.members), groups);
  if (actual.removed > search.tolerated() * actual.rows || !search.spend(2 * columns.size() * steps)) {
    return std::nullopt;
  }
  const Removal shuffled = mildest_shuffle(readings, rule, complete, groups, search.random);
  if (actual.removed > search.tolerated() * shuffled.removed || !looks_like_dirt(actual, shuffled)) return std::nullopt;
  const auto trials = static_cast<double>(readings.distinct(groups.members, columns));
  return log_chance_of_at_most(actual.removed * trials / actual.rows, trials, shuffled.removed / shuffled.rows);
}

}  // namespace limno::discovery::denial
