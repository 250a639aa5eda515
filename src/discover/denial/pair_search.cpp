#include "discover/denial/pair_search.h"

#include <algorithm>
#include <map>

#include "discover/denial/evidence.h"
#include "discover/denial/row_trial.h"
#include "discover/statistics.h"

namespace limno::discovery::denial {
namespace {

using Test = PairPredicate::Test;
using Columns = std::vector<ColumnId>;

constexpr std::size_t most_groupings = 32, most_paired_groupings = 8, most_spans = 16, most_levels = 64;
constexpr std::size_t reach = 12;  // three ordered columns lie within so many of each other
constexpr std::uint64_t steps_a_try = 40;

bool has(std::span<const ColumnId> columns, ColumnId column) {
  return std::ranges::find(columns, column) != columns.end();
}

bool has_all(std::span<const ColumnId> columns, std::span<const ColumnId> wanted) {
  return std::ranges::all_of(wanted, [&](ColumnId column) { return has(columns, column); });
}

// The columns, and all that the equations compute from them.
Columns with_results(Columns columns, std::span<const Equation> equations) {
  for (std::size_t before = 0; before != columns.size();) {
    before = columns.size();
    for (const Equation& equation : equations) {
      if (!has(columns, equation.result) && has_all(columns, equation.terms)) columns.push_back(equation.result);
    }
  }
  return columns;
}

template <typename Item>
std::vector<Item> subset_of(const std::vector<Item>& items, unsigned mask) {
  std::vector<Item> subset;
  for (unsigned at = 0; at < items.size(); ++at) {
    if (((mask >> at) & 1U) != 0) subset.push_back(items[at]);
  }
  return subset;
}

// Groupings are searched from coarse to fine, so that a rule is first met in its most general form.
class PairSearch {
 public:
  PairSearch(Search& search, std::span<const ColumnId> quantities, std::span<const Comparison> comparisons,
             std::span<const Equation> equations)
      : search_(search), equations_(equations) {
    Columns copies;
    for (const Comparison& comparison : comparisons) {
      if (comparison.sign == Comparison::Sign::equal) copies.push_back(comparison.right);
      if (comparison.sign != Comparison::Sign::at_most) continue;
      const PairPredicate span{Test::overlaps, comparison.left, comparison.right};
      spans_.insert(is_temporal(search.kind(span.column)) ? spans_.begin() : spans_.end(), span);
    }
    spans_.resize(std::min(spans_.size(), most_spans));
    for (const Equation& equation : equations) related_.push_back(equation.columns());
    for (ColumnId column = 0; column < search.sample.codes.size(); ++column) {
      const CodedColumn& coded = search.table.sample.columns[column];
      // Where most pairs tie, there is little order to speak of.
      if (has(quantities, column) && coded.collision <= 0.5 && !has(copies, column)) ordered_.push_back(column);
      // Rows that share a fine measurement do so by chance, and are no group.
      if (has(quantities, column) && is_number(search.kind(column)) && coded.distinct() > most_levels) continue;
      if (coded.collision < 0.9 && 10 * coded.singletons < 9 * coded.values()) groupings_.push_back(column);
    }
    // The first of a rule's columns is its premise: time, or else the one further left.
    std::ranges::stable_partition(ordered_, [&](ColumnId column) { return is_temporal(search.kind(column)); });
    std::ranges::stable_partition(groupings_, [&](ColumnId column) { return !has(quantities, column); });
    groupings_.resize(std::min(groupings_.size(), most_groupings));
    paired_ = Columns(groupings_.begin(), groupings_.begin() + std::min(groupings_.size(), most_paired_groupings));
    const auto coarseness = [&](ColumnId column) { return search.table.sample.columns[column].collision; };
    std::ranges::stable_sort(groupings_, std::greater(), coarseness);
    std::ranges::stable_sort(paired_, std::greater(), coarseness);
    for (const ColumnId column : groupings_) {
      if (!has(quantities, column)) labels_.push_back(column);
    }

    const std::size_t ordered = ordered_.size(), near = std::min(ordered, reach), singles = 1 + groupings_.size();
    const std::size_t all = singles + paired_.size() * paired_.size() / 2;
    const std::size_t longer = 2 * ordered * near * near + labels_.size() * labels_.size() / 2;
    tries_ = static_cast<double>(all * (ordered * ordered + spans_.size()) + singles * longer);
  }

  std::vector<PairRule> run() && {
    std::vector<Columns> groupings = {{}};
    for (const ColumnId column : groupings_) groupings.push_back({column});
    for (std::size_t second = 0; second < paired_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) groupings.push_back({paired_[first], paired_[second]});
    }
    // The longer rules come last, being the dearest and the least often true.
    for (const Columns& equal : groupings) {
      if (!search_.spend(Evidence::pairs * search_.sample.codes.size() + 10 * search_.sample.size)) return found_;
      evidence_.try_emplace(equal, search_.sample, equal, search_.random);
      try_two_orders(equal);
      for (const PairPredicate& span : spans_) attempt({equal, {span}});
    }
    for (const Columns& equal : groupings) {
      if (equal.size() <= 1) try_three_orders(equal);
      if (equal.size() == 1 && has(labels_, equal[0])) try_two_differences(equal);
    }
    return std::move(found_);
  }

 private:
  // Whether most pairs that agree in `equal` are already under this rule.
  bool governs(const PairRule& rule, const Columns& equal) const {
    return evidence_.at(equal).share_agreeing(rule.equal) > 0.5;
  }

  // A column that follows another has nothing more to say: its rules would be those of its leader over again.
  Columns leaders(const Columns& equal) const {
    Columns columns = ordered_;
    for (const ColumnId column : equal) std::erase(columns, column);
    for (const PairRule& rule : found_) {
      if (rule.forbidden.back().is_order() && governs(rule, equal)) std::erase(columns, rule.forbidden.back().column);
    }
    return columns;
  }

  // The first order is always `>`, which leaves out mirror images.
  void try_two_orders(const Columns& equal) {
    Columns columns = leaders(equal);
    PairRule rule{equal, {{}, {}}};
    for (std::size_t first = 0; first < columns.size() && search_.spend(2 * steps_a_try * columns.size()); ++first) {
      rule.forbidden[0].column = columns[first];
      for (std::size_t second = first + 1; second < columns.size();) {
        const auto holds = [&](Test test) {
          rule.forbidden[1] = {test, columns[second]};
          return attempt(rule);
        };
        if (holds(Test::less) || holds(Test::greater)) {
          columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(second));
        } else {
          ++second;
        }
      }
    }
  }

  void try_three_orders(const Columns& equal) {
    const Columns columns = leaders(equal);
    PairRule rule{equal, {{}, {}, {}}};
    for (std::size_t first = 0; first < columns.size() && search_.spend(2 * steps_a_try * reach * reach); ++first) {
      rule.forbidden[0].column = columns[first];
      for (std::size_t third = first + 2; third < std::min(columns.size(), first + reach); ++third) {
        for (std::size_t second = first + 1; second < third; ++second) {
          for (const Test middle : {Test::greater, Test::less}) {
            rule.forbidden[1] = {middle, columns[second]};
            for (const Test last : {Test::less, Test::greater}) {
              rule.forbidden[2] = {last, columns[third]};
              attempt(rule);
            }
          }
        }
      }
    }
  }

  // With one difference the rule would be a dependency.
  void try_two_differences(const Columns& equal) {
    for (std::size_t second = 0; second < labels_.size() && search_.spend(steps_a_try * second); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        attempt({equal, {{Test::differs, labels_[first]}, {Test::differs, labels_[second]}}});
      }
    }
  }

  bool attempt(const PairRule& rule) {
    const Evidence& evidence = evidence_.at(rule.equal);
    // A wrong row is in two of each row's pairs.
    const bool spans = rule.forbidden[0].test == Test::overlaps;
    if (!spans && !evidence.nearly_excludes(rule.forbidden, 2 * search_.tolerated())) return false;
    if (is_implied(rule)) return false;
    if (!spans && !(each_predicate_matters(rule) && holds_nearby(rule))) return false;
    const std::optional<double> chance = try_on_rows(search_, search_.sample, rule);
    if (!chance || !is_significant(*chance, tries_)) return false;
    if (search_.held_out.size > 0 && !try_on_rows(search_, search_.held_out, rule)) return false;
    found_.push_back(rule);
    found_.back().surprise = surprise_of(*chance, tries_);
    related_.push_back(rule.columns());
    return true;
  }

  bool is_implied(const PairRule& rule) const {
    const Columns columns = with_results(rule.columns(), equations_);
    for (const Columns& known : related_) {
      if (has_all(columns, known) || has_all(known, columns)) return true;
    }
    return std::ranges::any_of(
        found_, [&](const PairRule& other) { return other.forbidden == rule.forbidden && governs(other, rule.equal); });
  }

  // Each predicate is far and significantly less likely given all the others than given any subset of them.
  bool each_predicate_matters(const PairRule& rule) {
    if (!search_.spend(100 * Evidence::words)) return false;
    const Columns columns = rule.columns();
    const unsigned all_equal = (1U << rule.equal.size()) - 1, all = (1U << rule.forbidden.size()) - 1;
    std::vector<std::vector<double>> counts(all_equal + 1);
    for (unsigned equal = 0; equal <= all_equal; ++equal) {
      const Evidence& evidence = evidence_.at(subset_of(rule.equal, equal));
      for (unsigned mask = 0; mask <= all; ++mask) {
        counts[equal].push_back(evidence.count(subset_of(rule.forbidden, mask), columns));
      }
    }
    // However many pairs are drawn, they tell no more than their rows do.
    const double worth = std::min(1.0, static_cast<double>(evidence_.at(rule.equal).rows()) / Evidence::pairs);
    const double hits = counts[all_equal][all];
    for (unsigned predicate = 1; predicate <= all; predicate <<= 1U) {
      const unsigned others = all & ~predicate;
      const double trials = counts[all_equal][others];
      for (unsigned equal = 0; equal <= all_equal; ++equal) {
        for (unsigned given = 0; given <= others; ++given) {
          if ((given & predicate) != 0 || (equal == all_equal && given == others)) continue;
          const double rate = counts[equal][given | predicate] / std::max(1.0, counts[equal][given]);
          if (hits > 2 * search_.tolerated() * rate * trials) return false;
          if (!is_significant(log_chance_of_at_most(worth * hits, worth * trials, rate), tries_)) return false;
        }
      }
    }
    return true;
  }

  bool holds_nearby(const PairRule& rule) {
    const Evidence& evidence = evidence_.at(rule.equal);
    return std::ranges::all_of(rule.forbidden, [&](const PairPredicate& order) {
      if (!order.is_order()) return true;
      if (!search_.spend(4 * search_.sample.size)) return false;
      Places& sorted = sorted_[order.column];
      if (sorted.empty()) sorted = sorted_by(search_.sample, search_.sample.complete({&order.column, 1}), order.column);
      return static_cast<double>(evidence.violations_nearby(rule.forbidden, sorted)) <=
             search_.tolerated() * static_cast<double>(evidence.rows());
    });
  }

  Search& search_;
  std::span<const Equation> equations_;
  Columns ordered_, groupings_, paired_, labels_;
  std::vector<PairPredicate> spans_;
  double tries_ = 1;
  std::map<Columns, Evidence> evidence_;
  std::map<ColumnId, Places> sorted_;
  std::vector<Columns> related_;  // the columns of each equation and of each rule found
  std::vector<PairRule> found_;
};

}  // namespace

std::vector<PairRule> find_pair_rules(Search& search, std::span<const ColumnId> quantities,
                                      std::span<const Comparison> comparisons, std::span<const Equation> equations) {
  return PairSearch(search, quantities, comparisons, equations).run();
}

}  // namespace limno::discovery::denial
