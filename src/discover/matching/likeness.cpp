#include "discover/matching/likeness.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/diagnostic.h"
#include "discover/rule_text.h"
#include "match/similarities.h"

namespace limno::discovery::matching {
namespace {

constexpr std::size_t most_texts = 8, most_join_probes = 1000;
constexpr double dearest_join =
    40e6;  // nanoseconds for the probes; the index rules out too little to check such a rule
// Steps to prepare one record; an embedding takes a pass through a network.
constexpr double steps_for_byte = 15, steps_for_model = 50'000;

Arguments arguments_of(const MinedTable& table, std::optional<ColumnId> only) {
  Arguments arguments{.form = only ? Arguments::Form::column : Arguments::Form::row};
  for (ColumnId column = 0; column < table.table->schema.size(); ++column) {
    if (only.value_or(column) != column) continue;
    arguments.names.push_back(table.field(column).name);
    arguments.types.push_back(table.field(column).type);
  }
  return arguments;
}

bool accepts(const Matcher& matcher, const Arguments& left, const Arguments& right) {
  try {
    matcher.check_arguments(left, right);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// One side of a call: the distinct rows that are not null throughout.
class Side {
 public:
  Side(const MinedTable& table, std::optional<ColumnId> only, std::vector<RowId> wanted) : rows(std::move(wanted)) {
    std::vector<ColumnPtr> columns = table.table->columns;
    if (only) columns = {table.table->columns[*only]};
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    std::erase_if(rows, [&](RowId row) {
      return std::ranges::all_of(columns, [&](const ColumnPtr& column) { return column->state(row) == State::null; });
    });
    Records taken{.names = arguments_of(table, only).names};
    for (const ColumnPtr& column : columns) taken.columns.push_back(share(column->take(rows)));
    records = std::make_shared<const Records>(std::move(taken));
  }

  std::optional<RowId> place_of(RowId row) const {
    const auto found = std::ranges::lower_bound(rows, row);
    return found != rows.end() && *found == row ? std::optional(static_cast<RowId>(found - rows.begin()))
                                                : std::nullopt;
  }

  std::vector<RowId> rows;
  RecordsPtr records;
};

struct Call {
  Side left, right;
  std::unique_ptr<Scorer> scorer;  // null if the budget does not allow one
};

Call prepare(const Pairing& pairing, const Likeness& likeness, std::vector<RowId> left, std::vector<RowId> right,
             Mining& mining) {
  const LikeColumns* like = likeness.column ? &pairing.columns[*likeness.column] : nullptr;
  Call call{.left = {pairing.left, like != nullptr ? std::optional(like->left) : std::nullopt, std::move(left)},
            .right = {pairing.right, like != nullptr ? std::optional(like->right) : std::nullopt, std::move(right)}};
  const double each = likeness.is_model || like == nullptr ? steps_for_model : steps_for_byte * like->length;
  if (mining.budget.spend(
          static_cast<std::uint64_t>(each * static_cast<double>(call.left.rows.size() + call.right.rows.size())))) {
    call.scorer = likeness.matcher->prepare(call.left.records, call.right.records, mining.context);
  }
  return call;
}

}  // namespace

std::string Likeness::condition(const Pairing& pairing, double bound) const {
  if (!column) return name + "(a, b)";
  const LikeColumns& like = pairing.columns[*column];
  std::string text = name + '(' + cell_text("a", *pairing.left.table, like.left) + ", " +
                     cell_text("b", *pairing.right.table, like.right) + ')';
  if (is_model) return text;
  return text + (is_distance ? " <= " + std::to_string(std::lround(bound)) : " >= " + to_text(Value::floating(bound)));
}

std::vector<Likeness> likenesses(const Pairing& pairing, std::span<const DeclaredModel> models) {
  std::vector<Likeness> all;
  const auto add_model = [&](const DeclaredModel& model, std::optional<std::size_t> column, const Arguments& left,
                             const Arguments& right) {
    const Matcher::Traits traits = model.matcher->traits();
    const std::optional<double> bound = model.threshold ? model.threshold : traits.threshold;
    if (bound && accepts(*model.matcher, left, right))
      all.push_back({model.name, model.matcher, column, {*bound}, true, traits.distance});
  };
  std::size_t texts = 0;
  for (std::size_t column = 0; column < pairing.columns.size() && texts < most_texts; ++column) {
    const LikeColumns& like = pairing.columns[column];
    // Very short texts are all alike, and a few categories need no fuzzy comparison.
    if (like.length < 4 || like.collision > 0.05) continue;
    ++texts;
    if (like.length >= 5 && like.length <= 16) {
      all.push_back({"jaro_winkler", jaro_winkler_matcher(), column, {0.96, 0.93, 0.9}});
    } else if (like.length > 16) {
      all.push_back({"trigram", trigram_matcher(), column, {0.9, 0.8, 0.7, 0.6}});
    }
    if (like.length <= 30) {
      all.push_back({"levenshtein", levenshtein_matcher(), column,
                     like.length < 8 ? std::vector{1.0} : std::vector{1.0, 2.0}, false, true});
    } else {
      all.push_back({"jaccard", jaccard_matcher(), column, {0.9, 0.75, 0.6}});
    }
    for (const DeclaredModel& model : models) {
      add_model(model, column, arguments_of(pairing.left, like.left), arguments_of(pairing.right, like.right));
    }
  }
  for (const DeclaredModel& model : models) {
    add_model(model, std::nullopt, arguments_of(pairing.left, std::nullopt), arguments_of(pairing.right, std::nullopt));
  }
  // The user declared the models to have them used, so they come before the budget runs out, whole rows first.
  std::ranges::stable_sort(all, {},
                           [](const Likeness& one) { return std::pair(!one.is_model, one.column.has_value()); });
  return all;
}

std::vector<double> score_pairs(const Pairing& pairing, const Likeness& likeness, std::span<const RowPair> pairs,
                                Mining& mining) {
  std::vector<RowId> left, right;
  for (const RowPair& pair : pairs) {
    left.push_back(pair.left);
    right.push_back(pair.right);
  }
  const Call call = prepare(pairing, likeness, left, right, mining);
  if (!call.scorer ||
      !mining.budget.spend(static_cast<std::uint64_t>(call.scorer->pair_cost() * static_cast<double>(pairs.size()))))
    return {};
  left.clear();
  right.clear();
  std::vector<std::size_t> scored;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::optional<RowId> a = call.left.place_of(pairs[i].left), b = call.right.place_of(pairs[i].right);
    if (!a || !b) continue;
    left.push_back(*a);
    right.push_back(*b);
    scored.push_back(i);
  }
  std::vector<double> known(scored.size()), scores(pairs.size(), std::nan(""));
  call.scorer->score(left, right, known, mining.context);
  for (std::size_t i = 0; i < scored.size(); ++i) scores[scored[i]] = known[i];
  return scores;
}

std::pair<Pool, std::vector<double>> similar_pairs(const Pairing& pairing, const Likeness& likeness, Mining& mining) {
  const double collision = likeness.column ? pairing.columns[*likeness.column].collision : 0;
  Pool pool{.probes = std::min(pairing.probes_for(collision), most_join_probes)};
  if (pool.probes == 0) return {};
  std::vector<RowId> rows(pairing.right.table->rows);
  std::iota(rows.begin(), rows.end(), 0);
  const std::span<const RowId> probes = std::span(pairing.probes).first(pool.probes);
  const Call call = prepare(pairing, likeness, {probes.begin(), probes.end()}, std::move(rows), mining);
  if (!call.scorer) return {};
  // On one thread, so that the estimate and hence the result are the same on any machine.
  const Context alone{.threads = 1, .cancel = mining.context.cancel};
  const std::optional<double> cost = call.scorer->join_cost(likeness.bounds.back(), alone);
  const bool is_quick = cost && (likeness.is_model || *cost <= dearest_join);
  if (!is_quick || !mining.budget.spend(static_cast<std::uint64_t>(*cost / 2))) return {};

  std::vector<ScoredPair> found;
  call.scorer->join(likeness.bounds.back(), alone, [&](std::span<const ScoredPair> batch, unsigned) {
    for (const ScoredPair& pair : batch) {
      const RowId a = call.left.rows[pair.left], b = call.right.rows[pair.right];
      if (found.size() <= most_pairs && (!pairing.is_self() || a < b)) found.push_back({a, b, pair.score});
    }
  });
  if (found.size() > most_pairs) return {};
  std::ranges::sort(found, {}, [](const ScoredPair& pair) { return std::pair(pair.left, pair.right); });
  std::vector<double> scores;
  for (const ScoredPair& pair : found) {
    pool.pairs.push_back(pairing.compare(pair.left, pair.right));
    scores.push_back(pair.score);
  }
  return {std::move(pool), std::move(scores)};
}

}  // namespace limno::discovery::matching
