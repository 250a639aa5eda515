#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "discover/links/across.h"
#include "discover/rule_text.h"
#include "discover/statistics.h"

namespace limno::discovery::links {
namespace {

constexpr std::size_t most_parents = 500;
// Products, such as price times quantity, are tried among so many columns.
constexpr std::size_t most_factors = 8;

struct Household {
  RowId parent;
  std::vector<RowId> children;
};

// Of an excerpt, only some parents have all of their children at hand.
std::vector<RowId> draw_parents(const Link& link, Random& random) {
  const Table& parents = *link.key->table->table;
  const Excerpt* const excerpt = link.child->excerpt.get();
  if (excerpt == nullptr) return draw_rows(parents.rows, most_parents, random);
  std::vector<RowId> complete;
  for (RowId row = 0; row < parents.rows; ++row) {
    for (std::size_t at = 0; at < link.columns.size(); ++at) {
      const Print print = print_of(*parents.columns[link.key->columns[at]], row);
      if (!std::ranges::binary_search(excerpt->whole_groups[link.columns[at]], print)) continue;
      complete.push_back(row);
      break;
    }
  }
  std::vector<RowId> drawn = draw_rows(complete.size(), most_parents, random);
  for (RowId& row : drawn) row = complete[row];
  return drawn;
}

// Some parents in random order, each with all of its children.
std::vector<Household> draw_households(const Link& link, std::uint64_t seed) {
  Random random(seed);
  const std::size_t parents = link.key->table->table->rows;
  std::vector<Household> households;
  std::vector<RowId> household_of(parents, no_row);
  for (const RowId parent : draw_parents(link, random)) {
    household_of[parent] = static_cast<RowId>(households.size());
    households.push_back({parent, {}});
  }
  for (RowId row = 0; row < link.child->table->rows; ++row) {
    const RowId parent = link.key->rows.find(print_of(*link.child->table, link.columns, row));
    if (parent != no_row && household_of[parent] != no_row) households[household_of[parent]].children.push_back(row);
  }
  return households;
}

// Floats are left out, since their sums are seldom equal to the last bit.
std::vector<ColumnId> exact_numbers(const MinedTable& table, std::span<const ColumnId> except) {
  std::vector<ColumnId> columns = varying_columns(table, except);
  std::erase_if(columns, [&](ColumnId column) {
    const Kind kind = table.field(column).type.kind;
    return kind != Kind::integer && kind != Kind::decimal;
  });
  return columns;
}

// The sum of the product of these columns over each household. With no columns, that is a count.
struct Total {
  std::vector<ColumnId> factors;
  std::vector<double> sums;
};

std::vector<Total> list_totals(std::span<const ColumnId> columns) {
  std::vector<Total> totals(1);
  for (const ColumnId column : columns) totals.push_back({.factors = {column}});
  for (std::size_t second = 1; second < std::min(columns.size(), most_factors); ++second) {
    for (const ColumnId first : columns.first(second)) totals.push_back({.factors = {first, columns[second]}});
  }
  return totals;
}

void add_up(Total& total, const Table& child, std::span<const Household> households) {
  for (const Household& household : households) {
    double& sum = total.sums.emplace_back(0);
    for (const RowId row : household.children) {
      double product = 1;
      for (const ColumnId factor : total.factors) product *= magnitude(*child.columns[factor], row);
      if (!std::isnan(product)) sum += product;
    }
  }
}

struct Agreement {
  double hits = 0, trials = 0;

  void add(double a, double b) {
    ++trials;
    hits += std::abs(a - b) <= 1e-12 * std::abs(a) ? 1 : 0;
  }
  bool reaches(double share) const { return hits >= share * trials; }
};

struct Fit {
  double log_chance = 0;
  bool needs_children = false;  // it fails for parents that have none
};

Fit fit_of(const Total& total, std::span<const double> stated, std::span<const Household> households,
           double confidence) {
  // Only parents of several children tell a sum from a copy, and only those that are not 0 tell it from nothing.
  Agreement telling, strangers, fertile, childless;
  std::optional<double> previous;
  for (std::size_t at = 0; at < households.size(); ++at) {
    if (std::isnan(stated[at])) continue;
    (households[at].children.empty() ? childless : fertile).add(stated[at], total.sums[at]);
    if (households[at].children.size() < 2 || (stated[at] == 0 && total.sums[at] == 0)) continue;
    telling.add(stated[at], total.sums[at]);
    if (previous) strangers.add(stated[at], *previous);
    previous = total.sums[at];
  }
  if (telling.trials == 0 || !telling.reaches(confidence) || !fertile.reaches(confidence)) return {};
  return {log_chance_of_at_least(telling.hits, telling.trials, (strangers.hits + 1) / (strangers.trials + 2)),
          !childless.reaches(confidence)};
}

Candidate total_rule(const Link& link, ColumnId column, const Total& total, const Fit& fit, double tries) {
  const MinedTable &child = *link.child, &parent = *link.key->table;
  const std::string children = fmt::format("{}(c), {}", child.name, join_text(link));
  std::string term;
  for (const ColumnId factor : total.factors)
    term += (term.empty() ? "" : " * ") + cell_text("c", *child.table, factor);
  return {
      .kind = Family::across,
      .name = fmt::format("{} {} {} {}", parent.name, parent.field(column).name, term.empty() ? "counts" : "sums",
                          child.name),
      .body = fmt::format("{}(p){} -> {} = {}({} for {})", parent.name,
                          fit.needs_children ? ", exists(" + children + ")" : "", cell_text("p", *parent.table, column),
                          term.empty() ? "count" : "sum", term.empty() ? "c" : term, children),
      .table = parent.name,
      .columns = {column},
      .surprise = surprise_of(fit.log_chance, tries)};
}

}  // namespace

void mine_totals(const Link& link, Mining& mining, Candidates& rules) {
  const MinedTable &child = *link.child, &parent = *link.key->table;
  const std::vector<ColumnId> columns = exact_numbers(parent, link.key->columns);
  if (columns.empty() || !mining.budget.spend(child.table->rows * link.columns.size() * steps_per_print)) return;
  const std::vector<Household> households = draw_households(link, mining.seed);
  std::vector<Total> totals = list_totals(exact_numbers(child, link.columns));
  std::size_t children = 0;
  for (const Household& household : households) children += household.children.size();
  if (!mining.budget.spend(totals.size() * (4 * children + columns.size() * households.size()))) return;
  for (Total& total : totals) add_up(total, *child.table, households);

  const auto tries = static_cast<double>(totals.size() * columns.size());
  for (const ColumnId column : columns) {
    std::vector<double> stated;
    for (const Household& household : households)
      stated.push_back(magnitude(*parent.table->columns[column], household.parent));
    // The simplest total that fits.
    for (const Total& total : totals) {
      const Fit fit = fit_of(total, stated, households, mining.min_confidence);
      if (!is_significant(fit.log_chance, tries)) continue;
      rules.push_back(total_rule(link, column, total, fit, tries));
      break;
    }
  }
}

}  // namespace limno::discovery::links
