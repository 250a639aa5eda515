#include "discover/excerpt.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "discover/links/link.h"
#include "table/term.h"

namespace limno::discovery {
namespace {

using links::Print;

constexpr std::size_t most_excerpt_cells = 16'000'000;
// A few large groups would make whatever varies between them look like a determinant.
constexpr std::size_t fewest_whole_groups = 30, most_whole_groups = 5'000;
constexpr double share_for_parents = 2.0 / 3;

bool states_schema(std::string_view predicate, std::string_view object) {
  const auto is_in = [](std::string_view term, std::string_view space) { return term.substr(1).starts_with(space); };
  if (predicate == rdf_type_term) {
    return is_in(object, owl_namespace) && (object.ends_with("Property>") || object.ends_with("#Restriction>"));
  }
  if (is_in(predicate, owl_namespace)) return !predicate.ends_with("#sameAs>") && !predicate.ends_with("From>");
  return is_in(predicate, rdfs_namespace) &&
         (predicate.ends_with("Of>") || predicate.ends_with("#domain>") || predicate.ends_with("#range>"));
}

bool is_drawn_triple(const Table& graph, RowId row, const Lottery& lottery) {
  const auto term = [&](ColumnId column) {
    const Column& cells = *graph.columns[column];
    return (*cells.dictionary)[static_cast<std::size_t>(cells.ints[row])];
  };
  return lottery.lot_of(links::print_of(*graph.columns[subject_column], row)) <= lottery.highest_lot ||
         states_schema(term(predicate_column), term(object_column));
}

// What the uniform rows tell of a column that may be a key, or refer to one.
struct ColumnSurvey {
  ColumnId id = 0;
  CodedColumn coded;
  double scale = 1;       // the source's rows for each of these
  double companions = 0;  // the further rows that a value has if it was seen once, by Good and Turing's estimate

  bool is_unique() const { return static_cast<double>(coded.distinct()) >= 0.98 * static_cast<double>(coded.values()); }
  double companions_of(Code code) const { return companions + (coded.counts[code] - 1) * (scale - 1); }
};

std::vector<ColumnSurvey> survey_columns(const MinedTable& table, const Context& context) {
  const std::vector<RowId>& rows = table.excerpt->uniform;
  std::vector<ColumnSurvey> surveys(table.table->schema.size());
  parallel_for(context, surveys.size(), [&](std::size_t at, unsigned) {
    ColumnSurvey& survey = surveys[at];
    survey.id = static_cast<ColumnId>(at);
    if (!links::can_be_key(table.field(survey.id).type.kind)) return;
    survey.coded = code_column(*table.table, survey.id, rows, {});
    survey.scale = static_cast<double>(table.source_rows()) / static_cast<double>(rows.size());
    const auto twice = static_cast<double>(std::ranges::count(survey.coded.counts, 2U));
    survey.companions = 2 * twice / (static_cast<double>(survey.coded.singletons) + 1) * (survey.scale - 1);
  });
  std::erase_if(surveys, [](const ColumnSurvey& survey) { return survey.coded.distinct() < 2; });
  return surveys;
}

// The values of the first uniform rows, for as long as their groups fit.
std::vector<Print> own_groups(const MinedTable& table, const ColumnSurvey& survey, double rows) {
  std::vector<Print> prints;
  std::vector<bool> seen(survey.coded.distinct());
  for (const Code code : survey.coded.codes) {
    if (code < 0 || seen[code]) continue;
    seen[code] = true;
    const double cost = survey.companions_of(code);
    if (cost > rows / 4) continue;
    rows -= cost;
    prints.push_back(links::print_of(*table.table->columns[survey.id], survey.coded.examples[code]));
    if (prints.size() == most_whole_groups) break;
  }
  return prints.size() < fewest_whole_groups ? std::vector<Print>() : prints;
}

bool is_before(const Column& a, RowId row_of_a, const Column& b, RowId row_of_b) {
  if (a.type.kind != Kind::text) return a.ints[row_of_a] < b.ints[row_of_b];
  return (*a.dictionary)[static_cast<std::size_t>(a.ints[row_of_a])] <
         (*b.dictionary)[static_cast<std::size_t>(b.ints[row_of_b])];
}

// Whether the child's middle value lies among the key's.
bool may_refer(const MinedTable& child, ColumnId column, const MinedTable& parent, const ColumnSurvey& key) {
  const Column &from = *child.table->columns[column], &to = *parent.table->columns[key.id];
  if (from.type.kind != to.type.kind) return false;
  const CodedColumn& coded = child.sample.columns[column];
  const RowId middle = coded.examples[coded.distinct() / 2];
  return !is_before(from, middle, to, key.coded.examples.front()) &&
         !is_before(to, key.coded.examples.back(), from, middle);
}

// A column whose sampled values may have their parents in the excerpt's source.
struct ParentSearch {
  const MinedTable* child = nullptr;
  ColumnId column = 0;
  const ColumnSurvey* key = nullptr;
  links::Likeness names = links::Likeness::none;
};

// The likeliest first. A part of a key of several columns is not unique, and is known only by its name.
std::vector<ParentSearch> parent_searches(const MinedTable& parent, std::span<const ColumnSurvey> surveys,
                                          std::span<const MinedTable> all) {
  std::vector<ParentSearch> searches;
  const links::Words table_name = links::split_name(parent.name);
  for (const ColumnSurvey& key : surveys) {
    const links::Words key_name = links::split_name(parent.field(key.id).name);
    for (const MinedTable& child : all) {
      for (ColumnId column = 0; column < child.sample.columns.size(); ++column) {
        const bool is_own = child.name == parent.name && (column == key.id || !key.is_unique());
        if (is_own || child.sample.columns[column].distinct() < 2) continue;
        if (!links::can_be_equal(child.field(column), parent.field(key.id))) continue;
        const auto names = links::likeness(links::split_name(child.field(column).name), table_name, key_name);
        if (names != links::Likeness::none || (key.is_unique() && may_refer(child, column, parent, key))) {
          searches.push_back({&child, column, &key, names});
        }
      }
    }
  }
  std::ranges::stable_sort(searches, std::greater(), [](const ParentSearch& one) {
    return std::tuple(one.names, one.key->is_unique(),
                      links::is_identifier(links::split_name(one.child->field(one.column).name)));
  });
  return searches;
}

}  // namespace

std::size_t excerpt_size(std::size_t asked, std::size_t columns) {
  const std::size_t cells = most_excerpt_cells / usual_excerpt_rows * std::max(asked, usual_excerpt_rows);
  return std::min(asked, std::max(cells / std::max<std::size_t>(columns, 1), fewest_excerpt_rows));
}

Lottery Lottery::of_share(std::uint64_t seed, double share) {
  return {Random(seed).next(), share >= 1 ? UINT64_MAX : static_cast<std::uint64_t>(std::ldexp(share, 64))};
}

std::uint64_t Lottery::lot_of(std::uint64_t id) const { return Random(seed ^ Random(id).next()).next(); }

std::vector<RowId> drawn_rows(const Table& part, std::span<const std::uint64_t> ids, const Lottery& lottery) {
  std::vector<RowId> rows;
  for (RowId row = 0; row < part.rows; ++row) {
    if (part.graph ? is_drawn_triple(part, row, lottery) : lottery.lot_of(ids[row]) <= lottery.highest_lot) {
      rows.push_back(row);
    }
  }
  return rows;
}

std::vector<RowId> uniform_rows(std::span<const std::uint64_t> ids, const Lottery& lottery) {
  std::vector<RowId> rows = drawn_rows({.rows = ids.size()}, ids, lottery);
  std::ranges::sort(rows, {}, [&](RowId row) { return lottery.lot_of(ids[row]); });
  return rows;
}

WantedValues companions_wanted(const MinedTable& of, std::span<const MinedTable> all, double rows,
                               const Context& context) {
  const std::vector<ColumnSurvey> surveys = survey_columns(of, context);
  WantedValues wanted(of.table->schema.size());

  // Half of a column's parents would be of no use, so a search is made whole or not at all.
  double left = rows;
  for (const ParentSearch& search : parent_searches(of, surveys, all)) {
    const std::vector<Print> prints = links::prints_sought(*search.child, search.column);
    const ColumnSurvey& key = *search.key;
    const double usual_group =
        key.scale * static_cast<double>(key.coded.values()) / static_cast<double>(key.coded.distinct());
    const double cost = static_cast<double>(prints.size()) *
                        (2 * key.coded.singletons > key.coded.distinct() ? 1 + key.companions : usual_group);
    if (left - cost < rows * (1 - share_for_parents)) continue;
    left -= cost;
    wanted[key.id].insert(wanted[key.id].end(), prints.begin(), prints.end());
  }

  // Where groups are large, the uniform rows have pairs enough. A key's groups are its duplicates, and cost little.
  const auto has_small_groups = [&](const ColumnSurvey& one) {
    return one.coded.distinct() >= 10 * fewest_whole_groups;
  };
  const auto is_costly = [&](const ColumnSurvey& one) { return has_small_groups(one) && one.companions > 0.1; };
  const auto costly = static_cast<double>(std::max<std::ptrdiff_t>(std::ranges::count_if(surveys, is_costly), 1));
  for (const ColumnSurvey& survey : surveys) {
    if (!has_small_groups(survey)) continue;
    const std::vector<Print> prints = own_groups(of, survey, left / costly);
    wanted[survey.id].insert(wanted[survey.id].end(), prints.begin(), prints.end());
  }
  for (std::vector<Print>& prints : wanted) {
    std::ranges::sort(prints);
    prints.erase(std::ranges::unique(prints).begin(), prints.end());
  }
  return wanted;
}

std::vector<RowId> rows_holding(const Table& part, const WantedValues& wanted) {
  std::vector<bool> holds(part.rows);
  for (ColumnId column = 0; column < wanted.size(); ++column) {
    if (wanted[column].empty()) continue;
    const std::unordered_set<Print> prints(wanted[column].begin(), wanted[column].end());
    for (RowId row = 0; row < part.rows; ++row) {
      if (prints.contains(links::print_of(*part.columns[column], row))) holds[row] = true;
    }
  }
  std::vector<RowId> rows;
  for (RowId row = 0; row < part.rows; ++row) {
    if (holds[row]) rows.push_back(row);
  }
  return rows;
}

}  // namespace limno::discovery
