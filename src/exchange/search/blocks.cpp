#include "exchange/search/blocks.h"

#include <algorithm>
#include <utility>

namespace limno::warehouse {

Blocks split_into_blocks(const Instance& instance, std::span<const FactRef> facts, std::span<const Term> values,
                         const Context& context) {
  // A forest over the facts, in which a parent comes before its child.
  Buffer<RowId> parents = rows_below(facts.size());
  const auto root_of = [&](RowId item) {
    while (parents[item] != item) item = parents[item] = parents[parents[item]];
    return item;
  };
  auto holders = Buffer<RowId>::zeroed(values.size());  // counted from 1
  for (RowId item = 0; item < facts.size(); ++item) {
    context.check_cancelled();
    for_each_free_unknown(instance, facts[item], values, [&](Unknown unknown) {
      const RowId holder = std::exchange(holders[unknown], item + 1);
      if (holder == 0) return;
      const RowId mine = root_of(item), theirs = root_of(holder - 1);
      parents[std::max(mine, theirs)] = std::min(mine, theirs);
    });
  }

  Blocks blocks{.facts = Buffer<FactRef>(facts.size())};
  Buffer<RowId>& block_of = parents;
  for (RowId item = 0; item < facts.size(); ++item) {
    const bool opens_block = parents[item] == item;
    block_of[item] = opens_block ? blocks.size() : block_of[parents[item]];
    if (opens_block) blocks.ends.push_back(0);
    ++blocks.ends[block_of[item]];
  }
  std::size_t begin = 0;
  for (std::size_t& end : blocks.ends) begin += std::exchange(end, begin);
  for (RowId item = 0; item < facts.size(); ++item) blocks.facts[blocks.ends[block_of[item]]++] = facts[item];
  return blocks;
}

}  // namespace limno::warehouse
