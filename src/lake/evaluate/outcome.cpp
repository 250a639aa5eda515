#include "lake/evaluate/outcome.h"

#include <array>
#include <cmath>
#include <numeric>

namespace limno::lake {

std::string_view option_name(Method method) {
  return std::array{"exact", "minhash", "hybrid"}.at(static_cast<std::size_t>(method));
}

std::string_view option_name(Selection selection) {
  return std::array{"none", "containment", "best", "full", "greedy", "auto"}.at(static_cast<std::size_t>(selection));
}

std::string_view option_name(Aggregation aggregation) {
  return std::array{"first", "mean", "dfs"}.at(static_cast<std::size_t>(aggregation));
}

std::string_view option_name(learn::ModelKind model) {
  return model == learn::ModelKind::linear ? "linear" : "boosted";
}

double Scores::mean() const {
  if (by_split.empty()) return 0;
  return std::accumulate(by_split.begin(), by_split.end(), 0.0) / static_cast<double>(by_split.size());
}

double Scores::deviation() const {
  if (by_split.size() < 2) return 0;
  const double centre = mean();
  double squares = 0;
  for (const double score : by_split) squares += (score - centre) * (score - centre);
  return std::sqrt(squares / static_cast<double>(by_split.size() - 1));
}

}  // namespace limno::lake
