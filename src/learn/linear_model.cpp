// The linear Predictor: each feature becomes a few terms, which ridge.h weighs.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "learn/predictor_parts.h"
#include "learn/ridge.h"

namespace limno::learn {
namespace {

constexpr std::size_t most_categories = 64;  // of one feature; the rarer ones share the absence of a term
constexpr double largest_number = 1e150;     // so that differences and squares stay finite
constexpr double flag_scale = 2;             // which gives an even split the deviation of a standardised number

struct Term {
  // Saved as numbers.
  enum class Kind : std::uint8_t { number, logarithm, missing, category };

  std::size_t feature = 0;
  Kind kind = Kind::number;
  double low = 0, high = 0;     // numbers are clamped to these
  double origin = 0, unit = 1;  // of a logarithm; or the category
  double mean = 0, scale = 1;

  // NaN for a missing number.
  double raw(double value) const {
    if (kind == Kind::missing) return std::isnan(value) ? 1 : 0;
    if (kind == Kind::category) return value == origin ? 1 : 0;
    if (std::isnan(value)) return value;
    const double clamped = std::clamp(value, low, high);
    return kind == Kind::number ? clamped : std::asinh((clamped - origin) / unit);
  }
  double standardised(double raw_value) const { return std::isnan(raw_value) ? 0 : (raw_value - mean) * scale; }
};

class LinearModel final : public MarginModel {
 public:
  LinearModel(std::vector<Term> terms, std::vector<double> weights)
      : terms_(std::move(terms)), weights_(std::move(weights)) {}

  void add_margins(std::span<const Feature> features, std::span<const RowId> rows,
                   std::span<double> margins) const override {
    const std::size_t columns = terms_.size() + 1, width = weights_.size() / columns;
    for (std::size_t i = 0; i < margins.size(); ++i) margins[i] += weights_[i % width * columns];
    for (std::size_t column = 1; column < columns; ++column) {
      const Term& term = terms_[column - 1];
      const Buffer<double>& values = *features[term.feature].values;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double value = term.standardised(term.raw(values[rows[i]]));
        for (std::size_t k = 0; k < width; ++k) margins[i * width + k] += value * weights_[k * columns + column];
      }
    }
  }

  void save(std::string& text) const override {
    const auto out = std::back_inserter(text);
    fmt::format_to(out, "{}\n", terms_.size());
    for (const Term& term : terms_) {
      fmt::format_to(out, "{} {} {} {} {} {} {} {}\n", term.feature, static_cast<int>(term.kind), term.low, term.high,
                     term.origin, term.unit, term.mean, term.scale);
    }
    fmt::format_to(out, "{}\n", fmt::join(weights_, " "));
  }

 private:
  std::vector<Term> terms_;
  std::vector<double> weights_;  // as fit_ridge gives them
};

// The commonest categories that repeat.
std::vector<Term> category_terms(std::size_t feature, std::span<const double> sorted, std::size_t most) {
  std::vector<std::pair<std::ptrdiff_t, double>> counted;
  for (auto at = sorted.begin(); at != sorted.end();) {
    const auto end = std::upper_bound(at, sorted.end(), *at);
    if (end - at > 1) counted.emplace_back(at - end, *at);
    at = end;
  }
  std::ranges::sort(counted);
  counted.resize(std::min(counted.size(), most));
  std::vector<Term> terms;
  terms.reserve(counted.size());
  for (const auto& [count, category] : counted)
    terms.push_back({.feature = feature, .kind = Term::Kind::category, .origin = category});
  return terms;
}

// The number, clamped some way beyond most of its values; and beside it a logarithm, if its tails are heavy.
std::vector<Term> number_terms(std::size_t feature, std::span<const double> sorted) {
  if (sorted.empty()) return {};
  const std::size_t last = sorted.size() - 1;
  std::size_t tail = sorted.size() < 20 ? 0 : (last + 99) / 100;
  if (sorted[tail] == sorted[last - tail]) tail = 0;
  const double low = sorted[tail], high = sorted[last - tail], range = high - low;
  if (range == 0) return {};
  Term term{.feature = feature, .low = low - range / 2, .high = high + range / 2};
  std::vector<Term> terms{term};

  // The range is 3.5 times the middle half's for a normal distribution, and 7 times for a log-normal one.
  const double middle_half = sorted[last - last / 4] - sorted[last / 4];
  const auto between = std::ranges::upper_bound(sorted, low);
  if (range <= 5 * middle_half || *between == high) return terms;
  term.kind = Term::Kind::logarithm;
  if (low >= 0) {
    term.low = low;
    term.unit = between[(sorted.end() - between) / 10];
  } else {
    term.origin = sorted[last / 2];
    term.unit = middle_half > 0 ? middle_half / 2 : range / 100;
  }
  if (term.unit > range / largest_number) terms.push_back(term);
  return terms;
}

// The design is dense, so a term costs a cell for every row. In a blend, the trees can learn the rarer categories.
std::size_t categories_for_each_feature(const Lesson& lesson) {
  constexpr std::size_t most_cells = std::size_t{1} << 25U;
  const auto features = static_cast<std::size_t>(std::ranges::count(lesson.features, true, &Feature::categorical));
  if (!lesson.in_blend || features == 0) return most_categories;
  return std::clamp<std::size_t>(most_cells / (features * lesson.rows.size()), 1, most_categories);
}

class Design {
 public:
  Design(std::size_t rows, std::size_t categories)
      : categories_(categories), columns_(Buffer<float>::filled(rows, 1)), raw_(rows) {}

  // `values` are those of the lesson's rows.
  void add_feature(std::size_t feature, bool categorical, std::span<const double> values) {
    Buffer<double> sorted;
    std::vector<bool> missing(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      missing[i] = std::isnan(values[i]);
      if (!missing[i]) sorted.push_back(std::clamp(values[i], -largest_number, largest_number));
    }
    std::ranges::sort(sorted);
    const auto terms = categorical ? category_terms(feature, sorted, categories_) : number_terms(feature, sorted);
    for (const Term& term : terms) add_term(term, values);
    // The columns of one joined table are often missing together.
    if (sorted.size() < values.size() && gaps_.insert(std::move(missing)).second)
      add_term({.feature = feature, .kind = Term::Kind::missing}, values);
  }

  std::span<const float> columns() const { return columns_; }
  const std::vector<Term>& terms() const { return terms_; }
  double deviation(std::size_t term) const { return deviations_[term]; }

 private:
  void add_term(Term term, std::span<const double> values) {
    double sum = 0, count = 0, squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      raw_[i] = term.raw(values[i]);
      if (std::isnan(raw_[i])) continue;
      sum += raw_[i];
      ++count;
    }
    term.mean = sum / count;
    for (const double value : raw_) squares += term.standardised(value) * term.standardised(value);
    const bool flag = term.kind == Term::Kind::missing || term.kind == Term::Kind::category;
    term.scale = flag ? flag_scale : std::sqrt(count / squares);
    if (!std::isnormal(squares) || !std::isnormal(term.scale)) return;
    for (const double value : raw_) columns_.push_back(static_cast<float>(term.standardised(value)));
    terms_.push_back(term);
    deviations_.push_back(term.scale * std::sqrt(squares / static_cast<double>(values.size())));
  }

  std::size_t categories_;  // the most that one feature has terms for
  Buffer<float> columns_;
  Buffer<double> raw_;
  std::vector<Term> terms_;
  std::vector<double> deviations_;
  std::set<std::vector<bool>> gaps_;
};

}  // namespace

Learnt fit_linear(const Lesson& lesson, const Context& context) {
  Design design(lesson.rows.size(), categories_for_each_feature(lesson));
  Buffer<double> values(lesson.rows.size());
  for (std::size_t index = 0; index < lesson.features.size(); ++index) {
    context.check_cancelled();
    const Feature& feature = lesson.features[index];
    std::ranges::transform(lesson.rows, values.begin(), [&](RowId row) { return (*feature.values)[row]; });
    design.add_feature(index, feature.categorical, values);
  }
  const std::size_t columns = design.terms().size() + 1;
  auto [weights, held_out_margins] = fit_ridge(design.columns(), columns, lesson, context);

  std::vector<double> importances(lesson.features.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (const std::size_t column = i % columns; column != 0)
      importances[design.terms()[column - 1].feature] += std::pow(weights[i] * design.deviation(column - 1), 2);
  }
  for (double& importance : importances) importance = std::sqrt(importance);
  return {std::make_unique<LinearModel>(design.terms(), std::move(weights)), std::move(importances),
          std::move(held_out_margins)};
}

std::unique_ptr<const MarginModel> load_linear(SavedModel& saved, std::size_t features, std::size_t width) {
  std::vector<Term> terms;
  for (std::size_t left = saved.count(); left > 0; --left) {
    Term& term = terms.emplace_back();
    term.feature = saved.below(features);
    term.kind = static_cast<Term::Kind>(saved.below(static_cast<std::size_t>(Term::Kind::category) + 1));
    for (double* number : {&term.low, &term.high, &term.origin, &term.unit, &term.mean, &term.scale})
      *number = saved.number();
    SavedModel::require(term.low <= term.high && term.unit > 0);
  }
  std::vector<double> weights = saved.numbers((terms.size() + 1) * width);
  return std::make_unique<LinearModel>(std::move(terms), std::move(weights));
}

}  // namespace limno::learn
