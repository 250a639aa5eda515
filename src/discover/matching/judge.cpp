#include "discover/matching/judge.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "discover/statistics.h"
#include "match/text_measures.h"
#include "table/ascii.h"

namespace limno::discovery::matching {
namespace {

constexpr double tries = 10'000;  // about as many premises, bounds and conclusions as a wide table offers

struct Count {
  double cases = 0, hits = 0;

  void add(bool hit) {
    ++cases;
    hits += hit ? 1 : 0;
  }
  bool reaches(double rate) const { return hits >= rate * cases; }
};

// What the pairs within one bound show.
struct Outcome {
  Count all, gained;  // the gained ones are alike without being equal
  Count one_thing;    // of the gained
  std::set<std::pair<std::uint64_t, std::uint64_t>> gained_values;
  double strangers = 0;  // pairs in which it fails, and that are not one thing either
  bool joins_two_things = false;
  std::vector<std::pair<RowId, RowId>> matches;
};

// "Almanac 2011" beside "Almanac 2012" or "Almanac": words that differ only by a number name two things of a series.
bool are_editions(const Trial& trial, const RowPair& pair) {
  const std::optional<std::size_t> column = trial.likeness.column;
  if (!column || !trial.pairing.is_self()) return false;
  const auto parts = [&](RowId row) {
    std::pair<std::vector<std::string>, std::vector<std::string>> words_and_numbers;
    for (std::string& word : words_of(trial.pairing.left_column(*column).spelling(row))) {
      auto& [words, numbers] = words_and_numbers;
      (std::ranges::all_of(word, ascii::is_digit) ? numbers : words).push_back(std::move(word));
    }
    return words_and_numbers;
  };
  const auto left = parts(pair.left), right = parts(pair.right);
  return !left.first.empty() && left.first == right.first && left.second != right.second;
}

Outcome observe(const Trial& trial, const Conclusion& conclusion, double bound) {
  const Likeness& likeness = trial.likeness;
  const Conclusion identity{.premise = conclusion.premise | (conclusion.column ? bit(*conclusion.column) : 0),
                            .telling = conclusion.telling};
  Outcome outcome;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> failures;
  for (std::size_t i = 0; i < trial.pool.pairs.size(); ++i) {
    if (!likeness.reaches(trial.scores[i], bound)) continue;
    const RowPair& pair = trial.pool.pairs[i];
    outcome.matches.emplace_back(pair.left, pair.right);
    std::optional<bool> holds = conclusion.holds(pair);
    if (!holds) continue;
    if (*holds && !conclusion.column && are_editions(trial, pair)) holds = false;
    outcome.all.add(*holds);
    if (!*holds && !identity.holds(pair).value_or(true)) ++outcome.strangers;
    if (likeness.column ? (pair.equal & likeness.bits()) != 0 : pair.equal == pair.compared) continue;
    outcome.gained.add(*holds);
    if (const std::optional<bool> same = identity.holds(pair)) outcome.one_thing.add(*same);
    std::pair<std::uint64_t, std::uint64_t> values(pair.left, pair.right);
    if (likeness.column) {
      values = {key_of(trial.pairing.left_column(*likeness.column), pair.left),
                key_of(trial.pairing.right_column(*likeness.column), pair.right)};
    }
    if (*holds) outcome.gained_values.insert(values);
    // A slip happens once. Two values that differ in the conclusion again and again are two things with like names.
    if (!*holds && ++failures[values] >= 3) outcome.joins_two_things = true;
  }
  return outcome;
}

// Rows with many partners are the rows of one customer or one shop, and no duplicates.
bool are_rare(const Trial& trial, std::span<const std::pair<RowId, RowId>> matches) {
  std::set<RowId> rows;
  for (const auto& [left, right] : matches) rows.insert(left);
  return 2 * matches.size() <= 3 * rows.size() &&
         (!trial.pairing.is_self() || 5 * matches.size() <= 3 * trial.pool.probes);
}

}  // namespace

std::optional<bool> Conclusion::holds(const RowPair& pair) const {
  if (column)
    return (pair.compared & bit(*column)) == 0 ? std::nullopt : std::optional((pair.equal & bit(*column)) != 0);
  const int compared = std::popcount(pair.compared & ~premise);
  if (compared < 2 && (pair.compared & ~premise & telling) == 0) return std::nullopt;
  return 2 * std::popcount(pair.close & ~premise) > compared;
}

double Conclusion::rate(std::span<const RowPair> pairs) const {
  Count count{.cases = 2, .hits = 1};
  for (const RowPair& pair : pairs) {
    if (const std::optional<bool> hit = holds(pair)) count.add(*hit);
  }
  return count.hits / count.cases;
}

std::optional<Proposal> judge(const Trial& trial, const Conclusion& conclusion) {
  // A rule on a column accuses cells, so it has half the tolerance.
  const double bar = conclusion.column ? (1 + trial.min_confidence) / 2 : trial.min_confidence;
  std::optional<Proposal> best;
  Count tighter;
  for (const double bound : trial.likeness.bounds) {
    Outcome outcome = observe(trial, conclusion, bound);
    const Count band{outcome.all.cases - tighter.cases, outcome.all.hits - tighter.hits};
    tighter = outcome.all;
    if (conclusion.column ? outcome.joins_two_things : !are_rare(trial, outcome.matches)) break;
    if (best && (band.hits == 0 || !band.reaches(2 * bar - 1))) break;
    const auto gains = static_cast<double>(outcome.gained_values.size());
    const double log_chance =
        log_chance_of_at_least(gains, gains + outcome.gained.cases - outcome.gained.hits, trial.chance);
    if (outcome.gained_values.size() < fewest_gains || !is_significant(log_chance, tries)) continue;
    if (!outcome.all.reaches(bar) || !outcome.gained.reaches(bar)) continue;
    // Like phone numbers are in one town, but that is no matter of identity, and its exceptions are no errors.
    const bool is_identity = outcome.one_thing.reaches(0.75) && 200 * outcome.strangers <= outcome.all.cases;
    if (conclusion.column && !conclusion.names_entity && !is_identity) continue;
    best = Proposal{.likeness = &trial.likeness,
                    .bound = bound,
                    .target = conclusion.column,
                    .probes = trial.pool.probes,
                    .matches = std::move(outcome.matches),
                    .surprise = surprise_of(log_chance, tries)};
  }
  return best;
}

}  // namespace limno::discovery::matching
