#include "discover/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace limno::discovery {
namespace {

// Stirling's series; std::lgamma writes to a global, so threads cannot share it.
double log_factorial(double n) {
  double shifted = 1;
  while (n < 8) shifted *= ++n;
  return (n + 0.5) * std::log(n) - n + 0.5 * std::log(2 * std::numbers::pi) + 1 / (12 * n) - 1 / (360 * n * n * n) -
         std::log(shifted);
}

double wilson(double hits, double trials, double z) {
  const double spread = z * std::sqrt(std::max(0.0, hits * (trials - hits) / trials) + z * z / 4);
  return std::clamp((hits + z * z / 2 + spread) / (trials + z * z), 0.0, 1.0);
}

}  // namespace

double rate_at_least(double hits, double trials, double z) { return trials > 0 ? wilson(hits, trials, -z) : 0; }

double rate_at_most(double hits, double trials, double z) { return trials > 0 ? wilson(hits, trials, z) : 1; }

double log_chance_of_at_most(double hits, double trials, double rate) {
  hits = std::max(hits, 0.0);
  if (hits >= trials * rate || hits >= trials) return 0;
  rate = std::min(rate, 1 - 1e-15);
  const double last = log_factorial(trials) - log_factorial(hits) - log_factorial(trials - hits) +
                      hits * std::log(rate) + (trials - hits) * std::log1p(-rate);
  // The earlier terms fall at least as fast as a geometric series.
  const double ratio = hits * (1 - rate) / ((trials - hits + 1) * rate);
  return std::min(0.0, last - std::log1p(-ratio));
}

double log_chance_of_at_least(double hits, double trials, double rate) {
  return log_chance_of_at_most(trials - hits, trials, 1 - rate);
}

double surprise_of(double log_chance, double tries) {
  return std::max(0.0, -(log_chance + std::log(std::max(tries, 1.0))) / std::numbers::ln10);
}

bool is_significant(double log_chance, double tries) {
  return surprise_of(log_chance, tries) >= -std::log10(significance_level);
}

}  // namespace limno::discovery
