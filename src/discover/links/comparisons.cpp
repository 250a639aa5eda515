#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "discover/links/across.h"
#include "discover/rule_text.h"
#include "discover/statistics.h"

namespace limno::discovery::links {
namespace {

constexpr std::size_t most_pairs = 1000;

// Rows of the child and their parents, in random order.
struct Pairs {
  std::vector<RowId> children, parents;
  double families = 0;  // distinct parents: siblings are not independent evidence
};

Pairs draw_pairs(const Link& link, std::uint64_t seed) {
  Pairs pairs;
  Random random(seed);
  for (const RowId place : draw_rows(link.child->sample.size(), most_pairs, random)) {
    const RowId row = link.child->sample.rows[place];
    const RowId parent = link.key->rows.find(print_of(*link.child->table, link.columns, row));
    if (parent == no_row) continue;
    pairs.children.push_back(row);
    pairs.parents.push_back(parent);
  }
  std::vector<RowId> sorted = pairs.parents;
  std::ranges::sort(sorted);
  pairs.families = static_cast<double>(std::ranges::unique(sorted).begin() - sorted.begin());
  return pairs;
}

struct Cells {
  ColumnId id;
  const Field* field;
  Words name;
  std::vector<double> values;  // magnitudes, or prints of text; NaN for none
};

std::vector<Cells> read_cells(const MinedTable& table, std::span<const ColumnId> except, std::span<const RowId> rows) {
  std::vector<Cells> all;
  for (const ColumnId id : varying_columns(table, except)) {
    const Column& column = *table.table->columns[id];
    Cells& cells = all.emplace_back(Cells{id, &table.field(id), split_name(table.field(id).name), {}});
    for (const RowId row : rows) {
      const bool is_text = column.type.kind == Kind::text && column.state(row) == State::value;
      cells.values.push_back(is_text ? static_cast<double>(print_of(column, row) >> 11U) : magnitude(column, row));
    }
  }
  return all;
}

struct Outcomes {
  double less = 0, equal = 0, greater = 0;

  double all() const { return less + equal + greater; }
};

// The pairs are in random order, so a shift of one sets each child beside a stranger.
Outcomes compare(const Cells& child, const Cells& parent, std::size_t shift) {
  std::size_t less = 0, equal = 0, greater = 0;
  for (std::size_t at = shift; at < child.values.size(); ++at) {
    const double a = child.values[at], b = parent.values[at - shift];
    less += a < b ? 1 : 0;
    equal += a == b ? 1 : 0;
    greater += a > b ? 1 : 0;
  }
  return {static_cast<double>(less), static_cast<double>(equal), static_cast<double>(greater)};
}

struct Relation {
  std::string_view sign, word;
  double log_chance;
};

std::optional<Relation> relate(const Cells& child, const Cells& parent, const Pairs& pairs, double min_confidence) {
  const Kind kind = child.field->type.kind, other = parent.field->type.kind;
  if (kind != other && (!is_number(kind) || !is_number(other))) return {};
  const Outcomes kin = compare(child, parent, 0);
  if (kin.all() < fewest_pairs) return {};
  const Outcomes strangers = compare(child, parent, 1);
  // A rule must do away with nine in ten of the exceptions that strangers have.
  const auto log_chance = [&](double exceptions, double among_strangers, double most_exceptions) {
    const double rate = exceptions / kin.all(), usual = among_strangers / (strangers.all() + 1);
    if (rate > most_exceptions || rate > usual / 10) return 0.0;
    const double trials = std::min(kin.all(), 2 * pairs.families);
    return log_chance_of_at_most(rate * trials, trials, usual);
  };
  const double unequal = log_chance(kin.less + kin.greater, strangers.less + strangers.greater, 1 - min_confidence);
  if (unequal < 0) return Relation{"=", "as in", unequal};

  // Any two quantities that grow together are ordered for the most part, so a bound must be between like things and
  // all but exact.
  if (!is_temporal(kind) && (!is_number(kind) || !share_a_word(child.name, parent.name))) return {};
  // Tables with a row for a row are often two editions of the same figures.
  if (!is_temporal(kind) && pairs.families == static_cast<double>(pairs.children.size())) return {};
  if (is_identifier(child.name) && is_identifier(parent.name)) return {};
  const double most_exceptions = (1 - min_confidence) / (is_temporal(kind) ? 2 : 10);
  const double above = log_chance(kin.greater, strangers.greater, most_exceptions);
  const double below = log_chance(kin.less, strangers.less, most_exceptions);
  return above < below ? Relation{"<=", "at most", above} : Relation{">=", "at least", below};
}

}  // namespace

void mine_comparisons(const Link& link, Mining& mining, Candidates& rules) {
  const MinedTable &child = *link.child, &parent = *link.key->table;
  const Pairs pairs = draw_pairs(link, mining.seed);
  const std::vector<Cells> of_child = read_cells(child, link.columns, pairs.children);
  const std::vector<Cells> of_parent = read_cells(parent, link.key->columns, pairs.parents);
  const std::size_t tries = of_child.size() * of_parent.size();
  if (!mining.budget.spend(pairs.children.size() * tries)) return;

  for (const Cells& a : of_child) {
    // Of the parent's columns, only the one that says most about this one.
    std::optional<Relation> best;
    const Cells* partner = nullptr;
    const auto merit = [](const Relation& relation) { return std::pair(relation.sign == "=", -relation.log_chance); };
    for (const Cells& b : of_parent) {
      const auto relation = relate(a, b, pairs, mining.min_confidence);
      if (!relation || !is_significant(relation->log_chance, 3 * static_cast<double>(tries))) continue;
      if (best && merit(*relation) <= merit(*best)) continue;
      best = relation;
      partner = &b;
    }
    if (!best) continue;
    rules.push_back({.kind = Family::across,
                     .name = fmt::format("{} {} {} {}", child.name, a.field->name, best->word, parent.name),
                     .body = fmt::format("{}(c), {}(p), {} -> {} {} {}", child.name, parent.name, join_text(link),
                                         cell_text("c", *child.table, a.id), best->sign,
                                         cell_text("p", *parent.table, partner->id)),
                     .table = child.name,
                     .columns = {a.id},
                     .surprise = surprise_of(best->log_chance, 3 * static_cast<double>(tries))});
  }
}

}  // namespace limno::discovery::links
