#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "discover/denial/row_rules.h"
#include "discover/rule_text.h"
#include "discover/statistics.h"

namespace limno::discovery::denial {
namespace {

using Sign = Comparison::Sign;

constexpr std::size_t probed_rows = 256;
// Columns that would seldom cross if they were unrelated are of different sizes, and ranges say that better.
constexpr double least_crossing = 0.05;

bool breaks(Sign sign, double left, double right) {
  if (sign == Sign::at_most) return left > right;
  return sign == Sign::equal ? left < right || left > right : left == right;
}

double quantile(std::vector<double>& values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

class ComparisonTest {
 public:
  ComparisonTest(const Search& search, const Readings& readings, const Comparison& comparison)
      : search_(search),
        readings_(readings),
        sign_(comparison.sign),
        columns_{comparison.left, comparison.right},
        left_(readings.values[comparison.left]),
        right_(readings.values[comparison.right]) {}

  bool is_plausible() const {
    const std::size_t rows = std::min(readings_.size, sign_ == Sign::different ? 8 * probed_rows : probed_rows);
    double broken = 0, by_chance = 0, known = 0;
    for (Place place = 1; place < rows; ++place) {
      known += std::isnan(left_[place] + right_[place]) ? 0 : 1;
      broken += breaks(sign_, left_[place], right_[place]) ? 1 : 0;
      by_chance += breaks(sign_, left_[place], right_[place - 1]) ? 1 : 0;
    }
    const bool too_sparse_to_tell = 4 * known < static_cast<double>(rows);
    return broken <= 3 + 2 * search_.tolerated() * known && (by_chance > broken || too_sparse_to_tell);
  }

  // The logarithm of the chance of holding so well by accident, if it holds.
  std::optional<double> log_chance() const {
    const Places places = readings_.complete(columns_);
    if (places.size() < 2) return std::nullopt;
    Places broken = places;
    std::erase_if(broken, [&](Place place) { return !breaks(sign_, left_[place], right_[place]); });
    const auto rows = static_cast<double>(places.size()), failed = static_cast<double>(broken.size());
    const double rate = rate_if_unrelated(places);
    if (sign_ != Sign::different && rate < least_crossing) return std::nullopt;
    if (failed > search_.tolerated() * rate * rows) return std::nullopt;
    // Errors are each their own; an exception that keeps coming back is a fact.
    if (2 * readings_.distinct(broken, columns_) < broken.size()) return std::nullopt;
    if (sign_ != Sign::different && !has_sharp_edge(places)) return std::nullopt;
    const auto trials = static_cast<double>(readings_.distinct(places, columns_));
    return log_chance_of_at_most(failed * trials / rows, trials, rate);
  }

 private:
  // Each row's left with the right of a few others.
  double rate_if_unrelated(const Places& places) const {
    const std::size_t shifts = std::min(places.size() - 1, 1 + 20'000 / places.size());
    double broken = 0;
    for (std::size_t shift = 1; shift <= shifts; ++shift) {
      for (std::size_t at = 0; at < places.size(); ++at) {
        broken += breaks(sign_, left_[places[at]], right_[places[(at + shift) % places.size()]]) ? 1 : 0;
      }
    }
    return broken / static_cast<double>(shifts * places.size());
  }

  // Under a law, rows come close to the limit and errors land well beyond it. Where one column merely tends to be the
  // smaller, the rows thin out towards the limit, and a few just cross it.
  bool has_sharp_edge(const Places& places) const {
    std::vector<double> margins, shares, misses;
    std::size_t ties = 0;
    for (const Place place : places) {
      const double margin = right_[place] - left_[place];
      if (breaks(sign_, left_[place], right_[place])) {
        misses.push_back(std::abs(margin));
      } else if (margin > 0) {
        margins.push_back(margin);
        if (left_[place] >= 0) shares.push_back(margin / right_[place]);
      } else if (left_[place] != 0) {
        ++ties;
      }
    }
    const bool temporal = is_temporal(search_.kind(columns_[0]));
    const double unit = std::pow(10.0, -search_.table.field(columns_[0]).type.scale);
    const double miss = misses.empty() ? HUGE_VAL : quantile(misses, 0.5);
    if (is_exact(search_.kind(columns_[0])) && !temporal && miss < 2.5 * unit) return false;
    if (sign_ == Sign::equal) return misses.empty() || is_crossed_both_ways(places, misses.size());
    if (margins.empty() || miss < quantile(margins, temporal ? 0.1 : 0.25)) return false;
    if (temporal || 100 * ties >= margins.size()) return true;
    // Two amounts are close whenever both are small, so theirs is a margin in proportion.
    std::vector<double>& gaps = shares.size() == margins.size() ? shares : margins;
    return 3 * quantile(gaps, 0.005) <= quantile(gaps, 0.5);
  }

  // If not, the law is `<=`.
  bool is_crossed_both_ways(const Places& places, std::size_t misses) const {
    const auto above = static_cast<std::size_t>(
        std::ranges::count_if(places, [&](Place place) { return left_[place] > right_[place]; }));
    return 10 * std::min(above, misses - above) >= misses;
  }

  const Search& search_;
  const Readings& readings_;
  Sign sign_;
  std::array<ColumnId, 2> columns_;
  const std::vector<double>&left_, &right_;
};

bool attempt(Search& search, Comparison comparison, double tries, std::vector<Comparison>& found) {
  const ComparisonTest test(search, search.sample, comparison);
  if (!test.is_plausible() || !search.spend(20 * search.sample.size)) return false;
  const std::optional<double> chance = test.log_chance();
  if (!chance || !is_significant(*chance, tries)) return false;
  if (search.held_out.size > 0 && !ComparisonTest(search, search.held_out, comparison).log_chance()) return false;
  comparison.surprise = surprise_of(*chance, tries);
  found.push_back(comparison);
  return true;
}

// A count is not compared with a measurement.
bool are_comparable(Kind left, Kind right) {
  const auto fractional = [](Kind kind) { return kind == Kind::decimal || kind == Kind::floating; };
  return left == right || (fractional(left) && fractional(right));
}

}  // namespace

std::vector<Comparison> find_comparisons(Search& search, std::span<const ColumnId> quantities) {
  std::vector<ColumnId> texts;
  for (ColumnId column = 0; column < search.sample.codes.size(); ++column) {
    // Among a few values, `!=` is a dependency in disguise.
    const CodedColumn& coded = search.table.sample.columns[column];
    if (search.kind(column) == Kind::text && coded.distinct() >= 5 && coded.collision > 0) texts.push_back(column);
  }
  const auto tries = static_cast<double>(3 * quantities.size() * quantities.size() + texts.size() * texts.size()) / 2;

  std::vector<Comparison> found;
  std::vector<ColumnId> originals;  // a column that equals an earlier one is compared no further
  for (const ColumnId column : quantities) {
    if (!search.spend(3 * probed_rows * originals.size())) return found;
    std::vector<ColumnId> others = originals;
    std::erase_if(others, [&](ColumnId other) { return !are_comparable(search.kind(other), search.kind(column)); });
    const auto equals = [&](ColumnId other) { return attempt(search, {other, column, Sign::equal}, tries, found); };
    if (std::ranges::any_of(others, equals)) continue;
    for (const ColumnId other : others) {
      if (!attempt(search, {other, column}, tries, found)) attempt(search, {column, other}, tries, found);
    }
    originals.push_back(column);
  }
  for (std::size_t right = 0; right < texts.size() && search.spend(8 * probed_rows * right); ++right) {
    for (std::size_t left = 0; left < right; ++left) {
      attempt(search, {texts[left], texts[right], Sign::different}, tries, found);
    }
  }
  return found;
}

void drop_implied(std::vector<Comparison>& comparisons, std::span<const Equation> equations, const Search& search) {
  std::vector<std::vector<ColumnId>> above(search.sample.codes.size());
  for (const Comparison& comparison : comparisons) {
    if (comparison.sign == Sign::at_most) above[comparison.left].push_back(comparison.right);
  }
  for (const Equation& equation : equations) {
    for (const ColumnId term : equation.terms) above[term].push_back(equation.result);
  }
  const auto reaches = [&](ColumnId from, ColumnId to) {
    std::vector<bool> seen(above.size());
    std::vector<ColumnId> open = {from};
    while (!open.empty() && !seen[to]) {
      const ColumnId column = open.back();
      open.pop_back();
      for (const ColumnId next : above[column]) {
        if (!seen[next]) open.push_back(next);
        seen[next] = true;
      }
    }
    return static_cast<bool>(seen[to]);
  };
  std::erase_if(comparisons, [&](const Comparison& comparison) {
    if (comparison.sign != Sign::at_most) return false;
    search.mining.context.check_cancelled();
    std::vector<ColumnId>& bounds = above[comparison.left];
    bounds.erase(std::ranges::find(bounds, comparison.right));
    if (reaches(comparison.left, comparison.right)) return true;
    bounds.push_back(comparison.right);
    return false;
  });
}

Candidate describe(const MinedTable& table, const Comparison& comparison) {
  constexpr std::array signs = {" <= ", " = ", " != "}, words = {" at most ", " equals ", " differs from "};
  const auto sign = static_cast<std::size_t>(comparison.sign);
  const bool ordered = comparison.sign == Sign::at_most;
  const bool in_time = ordered && is_temporal(table.field(comparison.left).type.kind);
  return {.kind = ordered ? Family::order : Family::denial,
          .name = table.field(comparison.left).name + (in_time ? " not after " : words[sign]) +
                  table.field(comparison.right).name,
          .body = table.name + "(t) -> " + cell_text("t", *table.table, comparison.left) + signs[sign] +
                  cell_text("t", *table.table, comparison.right),
          .table = table.name,
          .columns = {comparison.left, comparison.right},
          .surprise = comparison.surprise};
}

}  // namespace limno::discovery::denial
