#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "learn/predictor.h"

// What the kinds of Predictor share. All compute margins, Labels::width() for a row, which a Link finishes.
namespace limno::learn {

// A saved model is words and finite numbers, with white space between. A mistake in it is an Error.
class SavedModel {
 public:
  explicit SavedModel(std::string_view text) : rest_(text) {}

  std::string_view word();
  double number();
  std::size_t below(std::size_t limit);
  // Of things that follow, and so at most what is left of the text.
  std::size_t count() { return below(rest_.size()); }
  std::vector<double> numbers(std::size_t count);
  bool at_end() const;

  static void require(bool sound);

 private:
  std::string_view rest_;
};

struct Link {
  std::size_t classes = 0;
  double centre = 0, scale = 1;  // a regression is fitted to (value - centre) / scale

  std::size_t width() const { return classes > 2 ? classes : 1; }
  // From one row's margins to its prediction.
  void apply(std::span<double> margins) const;
};

// The rows of one fit. A place is an index into `rows`.
struct Lesson {
  std::span<const Feature> features;
  std::span<const RowId> rows;
  Link link;
  Buffer<float> targets;       // for each place: a class, or a standardised value
  Buffer<std::uint8_t> folds;  // for each place
  std::size_t fold_count = 0;  // none is empty; 0 if there is only one group, and so nothing to hold out
  std::size_t groups = 0;
  bool rough = false;
  std::uint64_t seed = 0;
  bool in_blend = false;  // trees will share the work, so a linear fit need not be as fine
};

class MarginModel {
 public:
  virtual ~MarginModel() = default;

  // Adds to `margins`, which has Link::width() numbers for each of `rows`.
  virtual void add_margins(std::span<const Feature> features, std::span<const RowId> rows,
                           std::span<double> margins) const = 0;
  virtual void save(std::string& text) const = 0;
};

struct Learnt {
  std::unique_ptr<const MarginModel> model;
  std::vector<double> importances;  // in any unit
  // For the places of the first fold, from a fit like it that did not see them. It may be empty.
  Buffer<double> held_out_margins;
};

// So that they add up to 1, unless all are 0.
void scale_to_one(std::span<double> importances);

Learnt fit_linear(const Lesson& lesson, const Context& context);
Learnt fit_boosted(const Lesson& lesson, const Context& context);
Learnt fit_blended(const Lesson& lesson, const Context& context);  // of both
std::unique_ptr<const MarginModel> load_linear(SavedModel& saved, std::size_t features, std::size_t width);
std::unique_ptr<const MarginModel> load_boosted(SavedModel& saved, std::size_t features, std::size_t width);
std::unique_ptr<const MarginModel> load_blended(SavedModel& saved, std::size_t features, std::size_t width);

}  // namespace limno::learn
