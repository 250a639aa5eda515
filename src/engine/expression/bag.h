#pragma once

#include <numeric>
#include <span>

#include "base/buffer.h"
#include "base/context.h"
#include "table/row.h"

namespace limno::expression {

// Keys, first beside their groups and then, once arranged, each group's together.
template <typename Key>
struct Bag {
  Buffer<RowId> groups;
  Buffer<Key> keys;
  Buffer<std::size_t> ends;

  void add(RowId group, Key key) {
    groups.push_back(group);
    keys.push_back(key);
  }

  void arrange(std::size_t count, const Context& context) {
    if (keys.empty()) return;
    if (count == 1) return ends.push_back(keys.size());
    ends = Buffer<std::size_t>::zeroed(count);
    for (const RowId group : groups) ++ends[group];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    Buffer<Key> arranged(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (i % morsel_rows == 0) context.check_cancelled();
      arranged[ends[groups[i]]++] = keys[i];
    }
    keys = std::move(arranged);
    groups = {};
  }

  std::span<Key> of(std::size_t group) {
    if (keys.empty()) return {};
    return {keys.data() + (group == 0 ? 0 : ends[group - 1]), keys.data() + ends[group]};
  }
};

}  // namespace limno::expression
