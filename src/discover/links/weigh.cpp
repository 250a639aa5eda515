#include <algorithm>
#include <cmath>

#include "discover/links/link.h"
#include "discover/statistics.h"

// Values are often contained in a key by accident: any small count is among the ids, and any year among the years.
namespace limno::discovery::links {
namespace {

struct Containment {
  double rows = 0, rows_found = 0;
  double values = 0, values_found = 0;
  double own_row = 0;  // rows that are their own parent

  bool is_one_to_one() const { return values >= 0.98 * rows; }
};

std::optional<Containment> measure(const Link& link, double min_confidence) {
  Containment found;
  std::vector<std::pair<Print, bool>> values;
  for (const RowId row : link.child->sample.rows) {
    const Print print = print_of(*link.child->table, link.columns, row);
    if (print == no_print) continue;
    const RowId parent = link.key->rows.find(print);
    ++found.rows;
    found.rows_found += parent != no_row ? 1 : 0;
    found.own_row += parent == row && link.child == link.key->table ? 1 : 0;
    values.emplace_back(print, parent != no_row);
    if (found.rows - found.rows_found > (1 - min_confidence) * static_cast<double>(link.child->sample.size()))
      return {};
  }
  if (found.rows == 0 || found.rows_found < min_confidence * found.rows) return {};
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  found.values = static_cast<double>(values.size());
  found.values_found = static_cast<double>(std::ranges::count(values, true, &std::pair<Print, bool>::second));
  return found;
}

// The greatest share of combinations that still have a parent when one column is taken from another row.
double rate_when_shuffled(const Link& link) {
  const std::vector<RowId>& rows = link.child->sample.rows;
  Random random(rows.size());
  constexpr int draws = 500;
  double greatest = 0;
  for (const ColumnId moved : link.columns) {
    double hits = 0, trials = 0;
    for (int draw = 0; draw < draws; ++draw) {
      const RowId row = rows[random.below(rows.size())], other = rows[random.below(rows.size())];
      std::optional<Print> print;
      for (const ColumnId column : link.columns) {
        const Print part = print_of(*link.child->table->columns[column], column == moved ? other : row);
        print = print ? combine(*print, part) : part;
      }
      trials += *print != no_print ? 1 : 0;
      hits += link.key->rows.find(*print) != no_row ? 1 : 0;
    }
    greatest = std::max(greatest, (hits + 1) / (trials + 2));
  }
  return greatest;
}

// How a child's whole numbers lie among those of the key.
struct Spread {
  double density = 0;           // the share of their neighbours that the key has too
  double own_density = 0;       // the share of their own span that they fill
  double reach = 0;             // their span over the key's
  bool from_the_start = false;  // they begin at 0 or 1, as counters do
};

// Of some of the column's whole numbers.
std::vector<Print> neighbours_of(const MinedTable& table, ColumnId column) {
  const CodedColumn& coded = table.sample.columns[column];
  const IntVector& numbers = table.table->columns[column]->ints;
  std::vector<Print> prints;
  const std::size_t stride = coded.distinct() / 200 + 1;
  for (std::size_t code = 0; code < coded.distinct(); code += stride) {
    for (const int step : {-10, -2, -1, 1, 2, 10}) {
      prints.push_back(print_of_integer(numbers[coded.examples[code]] + step));
    }
  }
  return prints;
}

Spread spread_of(const Link& link) {
  const CodedColumn& coded = link.child->sample.columns[link.columns[0]];
  const IntVector& numbers = link.child->table->columns[link.columns[0]]->ints;
  double hits = 0, trials = 0;
  for (const Print neighbour : neighbours_of(*link.child, link.columns[0])) {
    ++trials;
    hits += link.key->rows.find(neighbour) != no_row ? 1 : 0;
  }
  // Orphans do not count towards the span.
  const auto has_parent = [&](RowId row) { return link.key->rows.find(print_of_integer(numbers[row])) != no_row; };
  const auto first = std::ranges::find_if(coded.examples, has_parent);
  if (first == coded.examples.end()) return {.density = 1};
  const auto last = std::find_if(coded.examples.rbegin(), coded.examples.rend(), has_parent);
  const auto low = static_cast<double>(numbers[*first]), span = static_cast<double>(numbers[*last]) - low + 1;
  const double density = (hits + 1) / (trials + 2);
  return {.density = density,
          .own_density = static_cast<double>(coded.distinct()) / span,
          .reach = span * density / link.key->values(),
          .from_the_start = low == 0 || low == 1};
}

// The chance of an accident, where the rest of the evidence allows a link between whole numbers.
std::optional<double> judge_numbers(const Link& link, const Containment& found, double tries) {
  const Spread spread = spread_of(link);
  const double log_chance = log_chance_of_at_least(found.values_found, found.values, spread.density);
  const Words name = split_name(link.child->field(link.columns[0]).name);
  const Words key_name = split_name(link.key->table->field(link.key->columns[0]).name);
  if (link.names == Likeness::names_table && (is_identifier(name) || is_identifier(key_name))) return log_chance;
  if (link.names == Likeness::same && is_identifier(name)) return log_chance;
  // A sparse key is not hit so often by chance. Round numbers and years of elections are sparse, but few.
  // A measure such as population is sparse too, but neither leads its table nor is named as a key.
  const bool is_meant = link.key->columns[0] == 0 || is_identifier(name) || is_identifier(key_name);
  if (is_meant && spread.density < 0.7 && found.values >= 30 && is_significant(log_chance, tries)) return log_chance;

  // Only the look of the values is left: a random draw from all of the key, with repeats and next to no orphan.
  if (!is_identifier(name) || !is_identifier(key_name) || found.is_one_to_one()) return {};
  if (found.values < 10 || link.contained < 0.99) return {};
  const bool is_own_counter = spread.from_the_start && spread.own_density > 0.9 && link.coverage < 0.95;
  const double least_reach = link.child == link.key->table ? 0.5 : 0.9;
  return !is_own_counter && spread.reach >= least_reach ? std::optional(log_chance) : std::nullopt;
}

std::optional<double> judge_texts(const Link& link, const Containment& found) {
  // Texts seldom meet by chance, but tables may share a vocabulary, such as states, without one listing it.
  const double log_chance = log_chance_of_at_least(found.values_found, found.values, 0.1);
  const bool is_id = is_identifier(split_name(link.child->field(link.columns[0]).name));
  // "states" lists the states, while "turnout by state" only has some.
  if (link.names == Likeness::names_table && (is_id || split_name(link.key->table->name).size() <= 2))
    return log_chance;
  const bool exact = found.values_found == found.values;
  if (found.is_one_to_one() && link.child != link.key->table && (!exact || link.names == Likeness::none)) return {};
  // Orphans are slips, each of them rare. A value that the parent lacks again and again shows a wider domain.
  const double orphans = found.rows - found.rows_found, orphan_values = found.values - found.values_found;
  if (link.contained < 0.99 && orphans > std::max(3.0, found.rows / found.values / 2) * orphan_values) return {};
  if (!is_id && (link.contained < 0.97 || (orphans >= 5 && orphans > 1.5 * orphan_values))) return {};
  if (link.names != Likeness::none) {
    return found.values_found >= 5 || link.coverage >= 0.5 ? std::optional(log_chance) : std::nullopt;
  }
  const bool is_covered = link.coverage >= 0.5 || (link.child == link.key->table && exact);
  return found.values_found >= 10 && is_covered && link.contained >= 0.97 ? std::optional(log_chance) : std::nullopt;
}

std::optional<double> judge_combinations(const Link& link, const Containment& found, double tries) {
  // Nothing is learnt where the parent has every combination.
  const double log_chance = log_chance_of_at_least(found.values_found, found.values, rate_when_shuffled(link));
  const bool named = link.names != Likeness::none;
  if (link.contained < (named ? 0.95 : 0.99) || found.values_found < 0.9 * found.values) return {};
  return is_significant(log_chance, named ? 1 : tries) ? std::optional(log_chance) : std::nullopt;
}

}  // namespace

std::vector<Print> prints_sought(const MinedTable& child, ColumnId column) {
  std::vector<Print> prints;
  if (child.field(column).type.kind == Kind::integer) prints = neighbours_of(child, column);
  for (const RowId row : child.sample.columns[column].examples) {
    prints.push_back(print_of(*child.table->columns[column], row));
  }
  return prints;
}

bool weigh(Link& link, double min_confidence, double tries) {
  const Field& field = link.child->field(link.columns[0]);
  const bool simple = link.columns.size() == 1;
  // A calendar holds every date.
  if (simple && field.type.kind == Kind::date && link.names != Likeness::names_table) return false;
  const auto found = measure(link, min_confidence);
  // A copy of the key is no reference to it.
  if (!found || 2 * found->own_row > found->rows) return false;
  link.contained = found->rows_found / found->rows;
  link.coverage = found->values_found / link.key->values();

  std::optional<double> log_chance;
  if (!simple) {
    log_chance = judge_combinations(link, *found, tries);
  } else if (field.type.kind == Kind::integer) {
    log_chance = judge_numbers(link, *found, tries);
  } else {
    log_chance = judge_texts(link, *found);
  }
  if (log_chance) link.surprise = surprise_of(*log_chance, tries);
  return log_chance.has_value();
}

}  // namespace limno::discovery::links
