#include "lake/minhash/ensemble.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

namespace limno::lake {
namespace {

// Of the integers from `begin` up to `end`, and as many others that only `owner` has.
Sketch sketch_of_range(int begin, int end, int others = 0, int owner = 0) {
  std::vector<std::uint64_t> hashes;
  for (int key = begin; key < end; ++key) hashes.push_back(key_hash(std::to_string(key)));
  for (int key = 0; key < others; ++key) hashes.push_back(key_hash(std::to_string(owner) + '/' + std::to_string(key)));
  return sketch_of(hashes);
}

Ensemble ensemble_in(const std::string& bytes) {
  return Ensemble([&bytes](std::uint64_t offset, std::uint64_t size) {
    EXPECT_LE(offset + size, bytes.size());
    return std::string_view(bytes).substr(offset, size);
  });
}

TEST(Sketch, IsTheSameOnEveryInstructionSet) {
  const Sketch expected = sketch_of_range(0, 77);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(sketch_of_range(0, 77), expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

// This is what makes it a MinHash, on both sides of the size at which the second pass is left out.
TEST(Sketch, OfAUnionHoldsTheLeastOfItsParts) {
  for (const int size : {1, 30, 500, 5000}) {
    const Sketch few = sketch_of_range(0, 20), rest = sketch_of_range(20, 20 + size);
    Sketch both{.distinct = few.distinct + rest.distinct};
    std::ranges::transform(few.least, rest.least, both.least.begin(), std::ranges::min);
    EXPECT_EQ(both, sketch_of_range(0, 20 + size)) << size;
  }
}

TEST(Sketch, EstimatesContainment) {
  for (const int size : {10, 200, 3000}) {
    for (const double share : {0.2, 0.5, 0.9}) {
      constexpr int trials = 12;
      double bias = 0, squares = 0;
      for (int trial = 0; trial < trials; ++trial) {
        const int begin = trial * size, shared = static_cast<int>(share * size);
        const Sketch column = sketch_of_range(begin, begin + shared, 2 * size - shared, trial);
        const double error = estimate_containment(sketch_of_range(begin, begin + size), column) - share;
        bias += error / trials;
        squares += error * error / trials;
      }
      EXPECT_NEAR(bias, 0, 0.05) << size << ' ' << share;
      EXPECT_LT(std::sqrt(squares), 0.09) << size << ' ' << share;
    }
    EXPECT_EQ(estimate_containment(sketch_of_range(0, size), sketch_of_range(0, 3 * size)), 1);
    EXPECT_EQ(estimate_containment(sketch_of_range(0, size), sketch_of_range(size, 2 * size)), 0);
  }
}

TEST(Ensemble, ServesAnyThreshold) {
  // Column i has i of the query's 200 keys.
  std::vector<ColumnSketches> columns;
  for (int shared = 0; shared <= 200; ++shared) {
    const Sketch sketch = sketch_of_range(0, shared, 200 - shared + shared * 37 % 100, shared);
    columns.push_back({sketch, sketch});
  }
  const std::string bytes = build_ensemble(columns, {});
  for (const double threshold : {0.1, 0.5, 0.9, 1.0}) {
    int found = 0, far_below = 0;
    for (const auto& hit : ensemble_in(bytes).search(sketch_of_range(0, 200), KeyForm::normal, threshold, {})) {
      found += hit.column >= 200 * threshold ? 1 : 0;
      far_below += hit.column < 200 * threshold / 4 ? 1 : 0;
      EXPECT_NEAR(hit.containment, hit.column / 200.0, 0.2);
    }
    EXPECT_GE(found, 0.97 * (201 - 200 * threshold)) << threshold;
    EXPECT_LE(far_below, 12) << threshold;
  }
}

TEST(Ensemble, KeepsTheFormsApart) {
  const Sketch a = sketch_of_range(0, 50), b = sketch_of_range(50, 100), none = sketch_of({});
  const std::vector<ColumnSketches> columns = {{a, b}, {none, none}, {a, a}};
  const std::string bytes = build_ensemble(columns, {});
  const Ensemble ensemble = ensemble_in(bytes);
  const auto found = [&](const Sketch& query, KeyForm form) {
    std::vector<std::uint32_t> numbers;
    for (const auto& hit : ensemble.search(query, form, 0.5, {})) numbers.push_back(hit.column);
    return numbers;
  };
  EXPECT_EQ(found(a, KeyForm::normal), (std::vector<std::uint32_t>{0, 2}));
  EXPECT_EQ(found(a, KeyForm::literal), std::vector<std::uint32_t>{2});
  EXPECT_EQ(found(b, KeyForm::literal), std::vector<std::uint32_t>{0});
  EXPECT_TRUE(found(b, KeyForm::normal).empty());
  for (std::uint32_t column = 0; column < columns.size(); ++column) {
    EXPECT_EQ(ensemble.sketches(column).normal, columns[column].normal);
    EXPECT_EQ(ensemble.sketches(column).literal, columns[column].literal);
  }
  EXPECT_TRUE(ensemble_in(build_ensemble({}, {})).search(a, KeyForm::normal, 0, {}).empty());
}

}  // namespace
}  // namespace limno::lake
