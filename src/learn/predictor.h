#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.h"
#include "table/row.h"

// Models that predict one column from others.
namespace limno::learn {

// A value for every row of a table; NaN where there is none. Categories are numbered from 0.
struct Feature {
  std::shared_ptr<const Buffer<double>> values;
  bool categorical = false;
};

struct Labels {
  std::size_t classes = 0;  // 0 for a regression
  Buffer<double> values;    // for every row: a number, or a class from 0

  // Numbers in one row's prediction: the value, the chance of class 1 of two, or the chance of each class of more.
  std::size_t width() const { return classes > 2 ? classes : 1; }
};

// Unless it is rough, a boosted model is blended with a linear one, as far as held-out rows favour that.
enum class ModelKind : std::uint8_t { linear, boosted };

struct Fitting {
  ModelKind kind = ModelKind::boosted;
  bool rough = false;  // a quicker fit, good enough to compare sets of features
  std::uint64_t seed = 0;
  // For every row. Whatever the fit holds out to choose a penalty or a number of trees, it holds out by whole groups.
  // If it is empty, each row is a group.
  std::span<const RowId> groups;
};

// Any thread may use it.
class Predictor {
 public:
  virtual ~Predictor() = default;

  // `features` are like those that it was fitted on. It gives Labels::width() numbers for each of `rows`.
  virtual Buffer<double> predict(std::span<const Feature> features, std::span<const RowId> rows,
                                 const Context& context) const = 0;
  // How much it leans on each feature. They add up to 1, or are all 0.
  virtual std::vector<double> importances() const = 0;
  // Text that load_predictor reads back, in any later release.
  virtual std::string save() const = 0;
};
using PredictorPtr = std::shared_ptr<const Predictor>;

// It looks at no row but `rows`, and gives the same model on any number of threads. With no features it is a constant.
PredictorPtr fit(std::span<const Feature> features, const Labels& labels, std::span<const RowId> rows,
                 const Fitting& fitting, const Context& context);

// Throws Error if the text is damaged, or is not of a model with these features and classes.
PredictorPtr load_predictor(std::string_view text, std::size_t features, std::size_t classes);

// R², or the area under the ROC curve (for several classes, the mean of each against the rest).
// A class that is in none or all of the rows is left out; if all are, it is 0.5. R² of a constant target is 0.
double score(const Labels& labels, std::span<const RowId> rows, std::span<const double> predictions);

// Deals whole groups of `rows` into folds of about one size and, for classes, one mix. Each keeps the order of
// `rows`. A fold is empty only if there are fewer groups than folds.
std::vector<Buffer<RowId>> grouped_folds(std::span<const RowId> rows, std::span<const RowId> groups,
                                         const Labels& labels, std::size_t folds, std::uint64_t seed);

}  // namespace limno::learn
