#include "exchange/core/bulk_folding.h"

#include <algorithm>
#include <vector>

#include "exchange/search/shape_join.h"

namespace limno::warehouse {
namespace {

// Searches are slow if they would start from long lists.
ShapeJoin::Searches judge_searches(Reduction& reduction, const Blocks& blocks, const Crowd& crowd) {
  const std::vector<RowId> sample = sample_of(crowd);
  std::size_t rows = 0;
  for (const RowId block : sample) {
    std::size_t fewest = max_rows;
    for (const FactRef fact : blocks[block]) fewest = std::min(fewest, reduction.candidates(fact).size());
    rows += fewest;
  }
  return rows > sample.size() * FactFinder::few_rows ? ShapeJoin::Searches::slow : ShapeJoin::Searches::quick;
}

class CrowdFolding {
 public:
  CrowdFolding(Reduction& reduction, const Blocks& blocks, const Context& context)
      : reduction_(reduction),
        blocks_(blocks),
        join_(reduction.instance(), blocks, reduction.values(), reduction.finder(), context),
        doomed_(reduction.instance()),
        folded_(Buffer<std::uint8_t>::zeroed(blocks.size())) {}

  void fold(const Crowd& crowd) {
    const std::span<const FactRef> shape = blocks_[crowd[0]];
    const bool complete =
        join_.list_images(crowd, judge_searches(reduction_, blocks_, crowd),
                          [&](RowId block, std::span<const RowId> image) { fold_onto(block, shape, image); });
    for (const RowId block : crowd) {
      for (const FactRef fact : blocks_[block]) {
        if (doomed_[fact] != 0) reduction_.drop(fact);
        if (complete && folded_[block] == 0) reduction_.freeze(fact);
      }
    }
  }

 private:
  // Drops wait until the join ends, since they would change the lists that it is reading.
  void fold_onto(RowId block, std::span<const FactRef> shape, std::span<const RowId> rows) {
    if (folded_[block] != 0) return;
    image_.clear();
    for (std::size_t atom = 0; atom < rows.size(); ++atom) image_.push_back({shape[atom].target, rows[atom]});
    if (std::ranges::any_of(image_, [&](FactRef fact) { return doomed_[fact] != 0; })) return;
    for (const FactRef fact : blocks_[block]) {
      if (std::ranges::count(image_, fact) == 0) doomed_[fact] = folded_[block] = 1;
    }
  }

  Reduction& reduction_;
  const Blocks& blocks_;
  ShapeJoin join_;
  FactMarks doomed_;
  Buffer<std::uint8_t> folded_;
  std::vector<FactRef> image_;
};

Blocks open_blocks(Reduction& reduction, const Context& context) {
  return split_into_blocks(reduction.instance(), reduction.open_facts(), reduction.values(), context);
}

}  // namespace

void drop_twin_blocks(Reduction& reduction, const Context& context) {
  const Blocks blocks = open_blocks(reduction, context);
  if (blocks.size() < 2) return;
  const Buffer<RowId> firsts = first_twins(reduction.instance(), blocks, reduction.values(), context);
  for (RowId block = 0; block < blocks.size(); ++block) {
    if (firsts[block] == block) continue;
    for (const FactRef fact : blocks[block]) reduction.drop(fact);
  }
}

void fold_crowds(Reduction& reduction, const Context& context) {
  const Blocks blocks = open_blocks(reduction, context);
  const std::vector<Crowd> crowds =
      find_crowds(reduction.instance(), blocks, rows_below(blocks.size()), reduction.values(), context);
  if (crowds.empty()) return;
  CrowdFolding folding(reduction, blocks, context);
  for (const Crowd& crowd : crowds) folding.fold(crowd);
  reduction.propagate();
}

}  // namespace limno::warehouse
