#pragma once

#include <cstdint>
#include <functional>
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
  // Looks up a batch of partial images, so that their cache misses overlap. The last stage finds blocks, not rows.
  struct Stage {
    Atom atom = no_atom;
    const TermIndex* index = nullptr;
    std::vector<Place> key;
    std::vector<std::pair<ColumnId, ColumnId>> equal_columns;  // of a variable that the atom is first to bind
    Buffer<RowId> images;
    Buffer<Term> keys;
    std::vector<std::span<const RowId>> found;
  };

  const Facts& table_of(Atom atom) const { return into_.instance().targets[shape_.fact(atom).target]; }
  void plan_stages();
  Facts list_constants(const Crowd& crowd, std::vector<Place>& places) const;
  bool fits(const Stage& stage, RowId row) const;
  bool drain(std::size_t depth, const Crowd& crowd, const Visit& visit);

  const Instance& from_;
  const Blocks& blocks_;
  std::span<const Term> values_;
  FactFinder& into_;
  const Context& context_;
  BlockQuery shape_;
  std::vector<Stage> stages_;
  std::size_t rows_left_ = 0;
};

}  // namespace limno::warehouse
