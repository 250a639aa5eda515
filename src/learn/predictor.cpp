#include "learn/predictor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/diagnostic.h"
#include "learn/predictor_parts.h"

namespace limno::learn {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::size_t format_version = 1, inner_folds = 5;

struct Form {
  std::string_view name;  // as it is saved
  decltype(&fit_linear) fit;
  decltype(&load_linear) load;
};
constexpr std::array forms = {Form{"linear", fit_linear, load_linear}, Form{"boosted", fit_boosted, load_boosted},
                              Form{"blended", fit_blended, load_blended}};

const Form& form_for(ModelKind kind, const Lesson& lesson) {
  const auto& [linear, boosted, blended] = forms;
  // Without features, a linear model is the constant.
  if (kind == ModelKind::linear || lesson.features.empty()) return linear;
  return lesson.rough ? boosted : blended;
}

class LinkedModel final : public Predictor {
 public:
  LinkedModel(std::string_view form, Link link, Learnt learnt) : form_(form), link_(link), learnt_(std::move(learnt)) {}

  Buffer<double> predict(std::span<const Feature> features, std::span<const RowId> rows,
                         const Context& context) const override {
    if (features.size() != learnt_.importances.size()) throw std::logic_error("a model was given other features");
    constexpr std::size_t block = 256;
    const std::size_t width = link_.width();
    auto predictions = Buffer<double>::zeroed(rows.size() * width);
    parallel_for(context, (rows.size() + block - 1) / block, [&](std::size_t task, unsigned) {
      const std::size_t begin = task * block, count = std::min(block, rows.size() - begin);
      const std::span<double> margins(predictions.data() + begin * width, count * width);
      learnt_.model->add_margins(features, rows.subspan(begin, count), margins);
      for (std::size_t i = 0; i < count; ++i) link_.apply(margins.subspan(i * width, width));
    });
    return predictions;
  }

  std::vector<double> importances() const override { return learnt_.importances; }

  std::string save() const override {
    std::string text = fmt::format("model {} {} {} {}\n{} {}\n{}\n", format_version, form_, learnt_.importances.size(),
                                   link_.classes, link_.centre, link_.scale, fmt::join(learnt_.importances, " "));
    learnt_.model->save(text);
    return text + "end\n";
  }

 private:
  std::string_view form_;
  Link link_;
  Learnt learnt_;
};

Link link_for(const Labels& labels, std::span<const RowId> rows) {
  Link link{.classes = labels.classes};
  if (labels.classes != 0 || rows.empty()) return link;
  // Squares of doubles do not overflow these.
  long double sum = 0, squares = 0;
  for (const RowId row : rows) sum += labels.values[row];
  link.centre = static_cast<double>(sum / rows.size());
  for (const RowId row : rows) {
    const long double deviation = static_cast<long double>(labels.values[row]) - link.centre;
    squares += deviation * deviation;
  }
  const auto deviation = static_cast<double>(std::sqrt(squares / rows.size()));
  if (deviation > 0) link.scale = deviation;
  return link;
}

void deal_folds(Lesson& lesson, const Labels& labels, std::span<const RowId> groups) {
  const std::size_t size = lesson.rows.size();
  Buffer<RowId> group_at(size);
  Labels label_at{.classes = labels.classes, .values = Buffer<double>(size)};
  for (std::size_t place = 0; place < size; ++place) {
    const RowId row = lesson.rows[place];
    group_at[place] = groups.empty() ? row : groups[row];
    label_at.values[place] = labels.values[row];
  }
  lesson.folds.resize(size);
  for (const auto& fold : grouped_folds(rows_below(size), group_at, label_at, inner_folds, lesson.seed)) {
    for (const RowId place : fold) lesson.folds[place] = static_cast<std::uint8_t>(lesson.fold_count);
    if (!fold.empty()) ++lesson.fold_count;
  }
  if (lesson.fold_count == 1) lesson.fold_count = 0;
  std::ranges::sort(group_at);
  lesson.groups = static_cast<std::size_t>(std::unique(group_at.begin(), group_at.end()) - group_at.begin());
}

}  // namespace

void SavedModel::require(bool sound) {
  if (sound) return;
  throw Error({.code = "damaged-model",
               .message = "the saved model is damaged, or is not for these columns",
               .hint = "fit and save it again"});
}

std::string_view SavedModel::word() {
  require(!at_end());
  rest_.remove_prefix(rest_.find_first_not_of(spaces));
  const std::string_view found = rest_.substr(0, rest_.find_first_of(spaces));
  rest_.remove_prefix(found.size());
  return found;
}

double SavedModel::number() {
  const std::string_view text = word();
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  require(error == std::errc() && end == text.end() && std::isfinite(value));
  return value;
}

std::size_t SavedModel::below(std::size_t limit) {
  const double value = number();
  require(value >= 0 && value < static_cast<double>(limit) && value == std::floor(value));
  return static_cast<std::size_t>(value);
}

std::vector<double> SavedModel::numbers(std::size_t count) {
  require(count <= rest_.size());
  std::vector<double> values(count);
  for (double& value : values) value = number();
  return values;
}

bool SavedModel::at_end() const { return rest_.find_first_not_of(spaces) == std::string_view::npos; }

void Link::apply(std::span<double> margins) const {
  if (classes == 0) {
    margins[0] = centre + scale * margins[0];
  } else if (classes <= 2) {
    margins[0] = 1 / (1 + std::exp(-margins[0]));
  } else {
    const double largest = std::ranges::max(margins);
    double sum = 0;
    for (double& margin : margins) {
      margin = std::exp(margin - largest);
      sum += margin;
    }
    for (double& margin : margins) margin /= sum;
  }
}

void scale_to_one(std::span<double> importances) {
  const double sum = std::accumulate(importances.begin(), importances.end(), 0.0);
  if (sum <= 0) return;
  for (double& importance : importances) importance /= sum;
}

PredictorPtr fit(std::span<const Feature> features, const Labels& labels, std::span<const RowId> rows,
                 const Fitting& fitting, const Context& context) {
  Lesson lesson{
      .features = features, .rows = rows, .link = link_for(labels, rows), .rough = fitting.rough, .seed = fitting.seed};
  const Link& link = lesson.link;
  for (const RowId row : rows)
    lesson.targets.push_back(static_cast<float>(labels.values[row] / link.scale - link.centre / link.scale));
  const bool varies = std::ranges::adjacent_find(lesson.targets, std::not_equal_to()) != lesson.targets.end();
  if (!varies) lesson.features = {};
  if (!lesson.features.empty()) deal_folds(lesson, labels, fitting.groups);

  const Form& form = form_for(fitting.kind, lesson);
  lesson.in_blend = form.fit == fit_blended;
  Learnt learnt = form.fit(lesson, context);
  learnt.importances.resize(features.size());
  learnt.held_out_margins = {};
  scale_to_one(learnt.importances);
  return std::make_shared<LinkedModel>(form.name, link, std::move(learnt));
}

PredictorPtr load_predictor(std::string_view text, std::size_t features, std::size_t classes) {
  SavedModel saved(text);
  SavedModel::require(saved.word() == "model" && saved.count() == format_version);
  const auto* form = std::ranges::find(forms, saved.word(), &Form::name);
  SavedModel::require(form != forms.end() && saved.count() == features && saved.count() == classes);
  const Link link{.classes = classes, .centre = saved.number(), .scale = saved.number()};
  Learnt learnt{.importances = saved.numbers(features)};
  learnt.model = form->load(saved, features, link.width());
  SavedModel::require(saved.word() == "end" && saved.at_end());
  return std::make_shared<LinkedModel>(form->name, link, std::move(learnt));
}

}  // namespace limno::learn
