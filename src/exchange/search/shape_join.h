#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "exchange/search/alike_blocks.h"
#include "exchange/search/search_plan.h"

namespace limno::warehouse {

// Finds the images of a whole crowd at once. It lists every image of the shape, whatever that has in place of the
// constants, and looks up the blocks that have those. Where no fact alone is selective, as in a keyless star with its
// own copy of each dimension for every row, a search for each block would read the same long lists again and again.
class ShapeJoin {
 public:
  // What a search for each block would take, and so how much work the join is worth.
  enum class Searches : std::uint8_t { quick, slow };
  // `image` has a row for each fact of the block. It must erase no row.
  using Visit = std::function<void(RowId block, std::span<const RowId> image)>;

  ShapeJoin(const Instance& from, const Blocks& blocks, std::span<const Term> values, FactFinder& into,
            const Context& context)
      : from_(from), blocks_(blocks), values_(values), into_(into), context_(context), shape_(from) {}

  // False if it was given up, or not worth starting, so that there may be more images.
  bool list_images(const Crowd& crowd, Searches searches, const Visit& visit);

 private:
  struct Place {
    Atom atom = no_atom;
    ColumnId column = 0;
  };
  // Looks up a batch of partial images, so that their cache misses overlap.
  struct Stage {
    Atom atom = no_atom;  // none where it looks for blocks with the constants so far
    const TermIndex* index = nullptr;
    std::unique_ptr<TermIndex> blocks_by_constants;
    std::vector<Place> key;
    std::vector<std::pair<ColumnId, ColumnId>> equal_columns;  // of a variable that the atom is first to bind
    Buffer<RowId> images;
    Buffer<Term> keys;
    std::vector<std::span<const RowId>> found;
  };

  const Facts& table_of(Atom atom) const { return into_.instance().targets[shape_.fact(atom).target]; }
  std::vector<Stage> plan_lookups();
  void add_constants(Atom atom, const Crowd& crowd);
  void add_sieve();
  bool fits(const Stage& stage, RowId row) const;
  bool drain(std::size_t depth, const Crowd& crowd, const Visit& visit);

  const Instance& from_;
  const Blocks& blocks_;
  std::span<const Term> values_;
  FactFinder& into_;
  const Context& context_;
  BlockQuery shape_;
  std::vector<Stage> stages_;
  Facts constants_;  // a row for each block of the crowd, and a column for each of `constant_places_`
  std::vector<Place> constant_places_;
  std::size_t rows_left_ = 0;
};

}  // namespace limno::warehouse
