#include "exchange/compare/joined_images.h"

#include <algorithm>

#include "exchange/search/shape_join.h"

namespace limno::warehouse {
namespace {

constexpr std::uint64_t quick_search_steps = 16;

}  // namespace

JoinedImages::JoinedImages(const Pairing& pairing, FactFinder& rows, BlockSearch& search, const Blocks& blocks,
                           std::span<const RowId> chosen)
    : blocks_(blocks),
      rows_(blocks.facts.size()),
      found_(Buffer<std::uint8_t>::zeroed(blocks.size())),
      complete_(Buffer<std::uint8_t>::zeroed(blocks.size())) {
  const auto is_slow = [&](RowId block) {
    return search.try_briefly(blocks[block], pairing.values, quick_search_steps) == SearchResult::undecided;
  };
  const auto note = [&](RowId block, std::span<const RowId> image) {
    if (found_[block] == 2) return;
    for (std::size_t at = 0; at < image.size(); ++at)
      if (!pairing.keeps_links(blocks[block][at], image[at])) return;
    if (found_[block]++ == 0) std::ranges::copy(image, rows_.data() + blocks.start(block));
  };
  ShapeJoin join(pairing.core, blocks, pairing.values, rows, pairing.context);
  for (const Crowd& crowd : find_crowds(pairing.core, blocks, chosen, pairing.values, pairing.context)) {
    const bool slow = std::ranges::any_of(sample_of(crowd), is_slow);
    if (!join.list_images(crowd, slow ? ShapeJoin::Searches::slow : ShapeJoin::Searches::quick, note)) continue;
    for (const RowId block : crowd) complete_[block] = 1;
  }
}

}  // namespace limno::warehouse
