#include <algorithm>
#include <cmath>
#include <optional>

#include "discover/denial/row_rules.h"
#include "discover/rule_text.h"
#include "discover/statistics.h"

namespace limno::discovery::denial {
namespace {

constexpr std::size_t equation_reach = 24;  // columns this far apart among the exact numbers may be in one equation
constexpr std::size_t longest_run = 12;

int scale_of(const MinedTable& table, ColumnId column) { return table.field(column).type.scale; }

// A product with more digits than its column keeps has been rounded. A whole number is not taken for one.
bool is_rounded(const MinedTable& table, const Equation& equation) {
  const int scale = scale_of(table, equation.result);
  return equation.product && scale > 0 &&
         scale < scale_of(table, equation.terms[0]) + scale_of(table, equation.terms[1]);
}

class EquationTest {
 public:
  EquationTest(const Search& search, const Readings& readings, const Equation& equation)
      : search_(search), readings_(readings), equation_(equation) {
    for (int digit = 0; digit < scale_of(search.table, equation.result); ++digit) unit_ /= 10;
    if (is_rounded(search.table, equation)) slack_ = unit_ / 2;
  }

  // Nearly all equations fail within a few rows.
  bool is_plausible() const {
    double held = 0, failed = 0;
    for (Place place = 0; place < std::min<std::size_t>(readings_.size, 512); ++place) {
      const double miss = miss_of(place, place);
      if (miss > 0) ++failed;
      if (miss == 0 && readings_.values[equation_.result][place] != 0) ++held;
      if (failed > 4 + 2 * search_.tolerated() * held) return false;
    }
    return held > 0;
  }

  // The logarithm of the chance of holding so well by accident, if it holds.
  std::optional<double> log_chance() const {
    const std::vector<ColumnId> columns = equation_.columns();
    const Places places = readings_.complete(columns);
    Places held;
    double near_misses = 0, by_chance = 1;
    for (std::size_t at = 0; at < places.size(); ++at) {
      const double miss = miss_of(places[at], places[at]);
      if (miss == 0) held.push_back(places[at]);
      if (miss > 0 && miss < 2.5 * unit_ + slack_) ++near_misses;
      if (miss_of(places[at], places[(at + 1) % places.size()]) == 0) ++by_chance;
    }
    // Misses by a unit or two come from rounding or a small term that is lacking, and are not errors.
    const auto failed = static_cast<double>(places.size() - held.size());
    if (held.empty() || 2 * near_misses > failed) return std::nullopt;
    // Each term must earn its place in the rows where it makes a difference.
    auto witnesses = static_cast<double>(held.size());
    for (const ColumnId term : equation_.terms) {
      Places telling = held;
      std::erase_if(telling, [&](Place place) {
        const double value = readings_.values[term][place];
        return equation_.product ? value == 1 || readings_.values[equation_.result][place] == 0 : value == 0;
      });
      if (failed > search_.tolerated() * (failed + static_cast<double>(telling.size()))) return std::nullopt;
      witnesses = std::min(witnesses, static_cast<double>(readings_.distinct(telling, columns)));
    }
    return witnesses * std::log(by_chance / static_cast<double>(places.size() + 1));
  }

 private:
  // How far one row's result is from another's terms: 0 if it is right, NaN if a cell has no value.
  double miss_of(Place result, Place terms) const {
    double expected = equation_.product ? 1 : 0, magnitude = 0;
    for (const ColumnId term : equation_.terms) {
      const double value = readings_.values[term][terms];
      expected = equation_.product ? expected * value : expected + value;
      magnitude = std::max(magnitude, std::abs(expected));
    }
    const double miss = std::abs(readings_.values[equation_.result][result] - expected);
    return miss <= slack_ + magnitude * 1e-14 ? 0 : miss;
  }

  const Search& search_;
  const Readings& readings_;
  const Equation& equation_;
  double unit_ = 1, slack_ = 0;
};

// A result has one equation, and so has a set of columns.
bool is_new(const Equation& equation, std::span<const Equation> found) {
  return std::ranges::none_of(found, [&](const Equation& other) {
    return other.result == equation.result || std::ranges::is_permutation(other.columns(), equation.columns());
  });
}

}  // namespace

std::vector<Equation> find_equations(Search& search, std::span<const ColumnId> quantities) {
  std::vector<ColumnId> numbers;
  for (const ColumnId column : quantities) {
    if (is_number(search.kind(column)) && is_exact(search.kind(column))) numbers.push_back(column);
  }
  const std::size_t window = std::min(numbers.size(), 2 * equation_reach + 1),
                    tries_each = window * (window + longest_run);
  const auto tries = static_cast<double>(numbers.size() * tries_each);

  std::vector<Equation> found;
  Equation equation;
  const auto attempt = [&] {
    const EquationTest test(search, search.sample, equation);
    if (!test.is_plausible() || !is_new(equation, found) || !search.spend(20 * search.sample.size)) return;
    const std::optional<double> chance = test.log_chance();
    if (!chance || !is_significant(*chance, tries)) return;
    if (search.held_out.size > 0 && !EquationTest(search, search.held_out, equation).log_chance()) return;
    equation.surprise = surprise_of(*chance, tries);
    found.push_back(equation);
  };
  // From the right, where a computed column usually stands.
  for (std::size_t result = numbers.size(); result-- > 0 && search.spend(20 * tries_each);) {
    equation.result = numbers[result];
    const std::size_t begin = result - std::min(result, equation_reach),
                      end = std::min(numbers.size(), result + equation_reach + 1);
    for (std::size_t first = begin; first < end; ++first) {
      for (std::size_t last = first + 1; last < end; ++last) {
        if (first == result || last == result) continue;
        equation.terms = {numbers[first], numbers[last]};
        for (const bool product : {true, false}) {
          equation.product = product;
          attempt();
        }
        if (last - first < 2 || last - first >= longest_run || (first < result && result < last)) continue;
        equation.terms.assign(&numbers[first], &numbers[last] + 1);
        attempt();
      }
    }
  }
  return found;
}

Candidate describe(const MinedTable& table, const Equation& equation) {
  std::string formula;
  for (const ColumnId term : equation.terms) {
    if (!formula.empty()) formula += equation.product ? " * " : " + ";
    formula += cell_text("t", *table.table, term);
  }
  const std::string result = cell_text("t", *table.table, equation.result);
  const std::string half_unit = "0." + std::string(scale_of(table, equation.result), '0') + '5';
  return {.kind = Family::denial,
          .name = table.field(equation.result).name + (equation.product ? " is a product" : " adds up"),
          .body = table.name + "(t) -> " +
                  (is_rounded(table, equation) ? "abs(" + result + " - " + formula + ") <= " + half_unit
                                               : result + " = " + formula),
          .table = table.name,
          .columns = equation.columns(),
          .surprise = equation.surprise};
}

}  // namespace limno::discovery::denial
