#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/select/training.h"

namespace limno::lake {

// Finds columns that are the target in another form. Being a strong predictor is not enough: the agreement must be
// all but perfect, and on more rows than chance could explain.
class LeakFinder {
 public:
  explicit LeakFinder(const Training& training);

  // Why the feature is a leak, if it is one. Any thread may call it.
  std::optional<std::string> examine(const learn::Feature& feature, bool joined) const;

 private:
  // The target, or what a join that aggregates would have made of it.
  struct View {
    std::string name;
    std::size_t classes = 0;
    Buffer<RowId> rows;
    Buffer<double> values;  // as `rows`
  };

  void add_summaries();
  bool varies_within_groups(const Buffer<double>& values) const;

  const Training& training_;
  bool target_varies_;       // within some group
  std::vector<View> views_;  // the target itself comes first
};

}  // namespace limno::lake
