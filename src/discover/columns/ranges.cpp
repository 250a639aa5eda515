#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "discover/columns/subject.h"
#include "rules/vocabulary.h"

namespace limno::discovery::columns {
namespace {

using Numbers = std::vector<double>;  // in rising order

// More cells than this beyond a bound are a population of their own.
constexpr double most_outside = 0.02;

std::optional<double> number_at(const Column& cells, std::size_t row) {
  if (cells.state(row) != State::value) return std::nullopt;
  if (cells.reread) return number_at(*cells.reread, static_cast<std::size_t>(cells.ints[row]));
  const double number =
      cells.type.kind == Kind::floating ? cells.reals[row] : to_double(cells.ints[row], cells.type.scale);
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

Numbers read_numbers(const Subject& subject, bool read_all_rows) {
  Numbers numbers;
  const std::size_t size = read_all_rows ? subject.cells.size : subject.table.sample.size();
  for (std::size_t at = 0; at < size; ++at) {
    const auto number = number_at(subject.cells, read_all_rows ? at : subject.table.sample.rows[at]);
    if (number) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

double count_between(const Numbers& numbers, double low, double high) {
  return static_cast<double>(std::ranges::upper_bound(numbers, high) - std::ranges::lower_bound(numbers, low));
}

struct Bounds {
  std::optional<double> low, high;

  bool excludes(double number) const { return (low && number < *low) || (high && number > *high); }
};

// A scale such as percentages or months, if the numbers reach its end and stop there.
std::optional<Bounds> natural_scale(const Numbers& numbers, bool whole) {
  struct Scale {
    double low, high;
    bool cyclic;  // whole numbers, all about as common
  };
  constexpr std::array<Scale, 6> scales = {
      {{0, 1, false}, {1, 12, true}, {0, 23, true}, {1, 31, true}, {0, 59, true}, {0, 100, false}}};
  const auto size = static_cast<double>(numbers.size());
  for (const auto [low, high, cyclic] : scales) {
    if (cyclic ? !whole : (whole && high == 1)) continue;
    const double outside = size - count_between(numbers, low, high);
    if (outside > most_outside * size) continue;
    const double band = cyclic ? 1 : high / 20;
    const double edge = count_between(numbers, cyclic ? high : high - band, high);
    const double beyond = count_between(numbers, std::nextafter(high, HUGE_VAL), high + band);
    const double below = count_between(numbers, low - band, std::nextafter(low, -HUGE_VAL));
    const double even = std::max(3.0, size / (high - low + 1) / 3);
    if (cyclic && (edge < even || count_between(numbers, low, low) < even)) continue;
    // Row numbers that happen to end near 100 are no percentages.
    if (whole && std::ranges::adjacent_find(numbers) == numbers.end()) continue;
    if (edge >= (outside > 0 ? 10 : 3) && 10 * (beyond + below) < edge) return Bounds{low, high};
  }
  return std::nullopt;
}

// A few negative numbers are dirt if they lie too far out to be the tail of the others.
bool is_not_negative(const Numbers& numbers) {
  const auto negatives = static_cast<std::size_t>(std::ranges::lower_bound(numbers, 0.0) - numbers.begin());
  if (negatives == 0) return true;
  if (static_cast<double>(negatives) > most_outside * static_cast<double>(numbers.size())) return false;
  // A tail thins out 25-fold over a far longer stretch than it takes to halve.
  const std::size_t inner = std::clamp(25 * negatives, numbers.size() / 20, numbers.size() / 4);
  const double least = numbers[negatives], body = numbers[inner];
  // Beside a heap of zeros there is no scale to judge by, and only one repeated marker such as -1 is dirt.
  if (body == least) return numbers[0] == numbers[negatives - 1];
  return least - numbers[negatives / 2] > body - least;
}

// The number with the fewest digits from `low` to `high`.
double roundest(double low, double high) {
  if (low <= 0 && high >= 0) return 0;
  const int first = static_cast<int>(std::ceil(std::log10(std::max(std::abs(low), std::abs(high)))));
  for (int exponent = first; exponent > first - 15; --exponent) {
    const double step = std::pow(10.0, exponent), round = std::round((low + high) / 2 / step) * step;
    if (round >= low && round <= high) return round;
  }
  return (low + high) / 2;
}

// The first day of a round year, if there is one between these days.
double roundest_day(double low, double high) {
  constexpr double days_a_year = 365.2425, epoch = 1970, last_year = 9999;
  const double first = std::ceil(epoch + (low + 2) / days_a_year), last = std::floor(epoch + (high - 2) / days_a_year);
  if (first > last || first < 1 || last > last_year) return (low + high) / 2;
  const std::chrono::year year(static_cast<int>(roundest(first, last)));
  return static_cast<double>(std::chrono::sys_days(year / 1 / 1).time_since_epoch().count());
}

// A bound in a gap that sets far outliers apart, above the median if `side` is 1 and below it if -1. Distances from
// the median are taken as logarithms, on which scale even a power law has an exponential tail. There, a gap of c times
// the span of the m points before it has a chance of about m^-c. A tail that ends sooner than an exponential one would,
// as that of heights does, is no power law, and a smaller gap will do.
std::optional<double> fence(const Numbers& numbers, double side, bool is_date) {
  constexpr double odds = 2000, least_ratio = 4, least_ratio_if_light = 3.5;
  constexpr std::size_t fewest_to_show_a_tail = 100;
  const double median = numbers[numbers.size() / 2];
  Numbers distances;
  for (const double number : numbers) {
    if (side * (number - median) > 0) distances.push_back(side * (number - median));
  }
  if (side < 0) std::ranges::reverse(distances);
  const std::size_t base = distances.size() / 2;
  const auto most = static_cast<std::size_t>(std::max(1.0, most_outside * static_cast<double>(numbers.size())));
  for (std::size_t cut = std::max(base + 10, distances.size() - std::min(most, distances.size()));
       cut < distances.size(); ++cut) {
    const double inner = distances[cut - 1], ratio = distances[cut] / inner;
    const bool is_light =
        cut >= fewest_to_show_a_tail && inner / distances[base] <= 0.75 * std::log2(static_cast<double>(cut));
    if (ratio < (is_light ? least_ratio_if_light : least_ratio) || !std::isfinite(ratio)) continue;
    const double spans = std::max(1.0, std::log(odds) / std::log(static_cast<double>(cut - base)));
    if (!is_light && std::log(ratio) < spans * std::log(inner / distances[base])) continue;
    const double near = median + side * 1.5 * inner, far = median + side * std::min(ratio / 1.5, 10.0) * inner;
    return (is_date ? roundest_day : roundest)(std::min(near, far), std::max(near, far));
  }
  return std::nullopt;
}

bool are_explained(const Subject& subject, const Bounds& bounds) {
  std::vector<RowId> outside;
  for (RowId place = 0; place < subject.table.sample.size(); ++place) {
    const auto number = number_at(subject.cells, subject.table.sample.rows[place]);
    if (number && bounds.excludes(*number)) outside.push_back(place);
  }
  return subject.is_explained(outside);
}

Bounds find_bounds(const Subject& subject, const Numbers& numbers) {
  const auto credible = [&](const Bounds& bounds) { return !are_explained(subject, bounds); };
  const bool is_date = subject.kind() == Kind::date;
  if (!is_date) {
    const auto scale = natural_scale(numbers, subject.kind() == Kind::integer);
    if (scale && credible(*scale)) return *scale;
  }
  Bounds bounds{fence(numbers, -1, is_date), fence(numbers, 1, is_date)};
  if (!credible({.low = bounds.low})) bounds.low.reset();
  if (!credible({.high = bounds.high})) bounds.high.reset();
  if (!is_date && bounds.low.value_or(-1) < 0 && is_not_negative(numbers) && credible({.low = 0})) bounds.low = 0;
  return bounds;
}

std::string spell_bound(double bound, Kind kind) {
  if (kind == Kind::date) return spell_literal(Value::exact({Kind::date}, std::llround(bound)));
  return fmt::format("{:.15g}", bound);
}

}  // namespace

std::optional<Finding> find_range(const Subject& subject, bool read_all_rows) {
  const Kind kind = subject.kind();
  if (!is_number(kind) && (kind != Kind::date || subject.field.ambiguous_dates)) return std::nullopt;
  const Numbers numbers = read_numbers(subject, read_all_rows);
  if (static_cast<double>(numbers.size()) < fewest_cells) return std::nullopt;
  const Bounds bounds = find_bounds(subject, numbers);
  if (!bounds.low && !bounds.high) return std::nullopt;

  std::string test = subject.cell();
  if (bounds.low && bounds.high) {
    test += fmt::format(" between {} and {}", spell_bound(*bounds.low, kind), spell_bound(*bounds.high, kind));
  } else {
    test += bounds.low ? " >= " + spell_bound(*bounds.low, kind) : " <= " + spell_bound(*bounds.high, kind);
  }
  // Misfits are the type rule's business.
  const bool has_misfits = subject.cells.misfits > 0 || subject.field.mostly;
  const std::string premise = has_misfits ? fmt::format("{} is {}", subject.cell(), kind_name(kind)) : "";
  Finding finding{.candidate = subject.rule(Family::range, "range", test, premise)};
  if (bounds.excludes(numbers.front()) || bounds.excludes(numbers.back())) return finding;
  if (has_misfits) return bounds.high ? std::optional(finding) : std::nullopt;
  finding.plain = test;
  return finding;
}

}  // namespace limno::discovery::columns
