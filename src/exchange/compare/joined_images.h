#pragma once

#include <cstdint>
#include <span>

#include "exchange/compare/pairing.h"
#include "exchange/search/block_search.h"
#include "exchange/search/blocks.h"

namespace limno::warehouse {

// What a join for each crowd tells of the exact images of blocks in the warehouse. That spares most of their searches.
class JoinedImages {
 public:
  // `search` is tried on a sample of each crowd, to see whether a join pays.
  JoinedImages(const Pairing& pairing, FactFinder& rows, BlockSearch& search, const Blocks& blocks,
               std::span<const RowId> chosen);

  // A row for each fact of the block; empty if no image is known.
  std::span<const RowId> first(RowId block) const {
    return {rows_.data() + blocks_.start(block), found_[block] == 0 ? 0 : blocks_[block].size()};
  }
  // Whether the block has no exact image besides that.
  bool has_no_other(RowId block) const { return complete_[block] != 0 && found_[block] < 2; }

 private:
  const Blocks& blocks_;
  Buffer<RowId> rows_;  // as the blocks' facts
  // For each block:
  Buffer<std::uint8_t> found_;     // how many images, up to 2
  Buffer<std::uint8_t> complete_;  // its join ran to the end
};

}  // namespace limno::warehouse
