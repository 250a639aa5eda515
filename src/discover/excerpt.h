#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "discover/discovery.h"

// Which rows stand in for a source that is too large to hold. A uniform sample alone would have no two rows of a small
// group, and no parent of another table's sampled rows. So once it is drawn, it gets *companions*: all the rows that
// hold certain values.
namespace limno::discovery {

constexpr std::size_t usual_excerpt_rows = 400'000, fewest_excerpt_rows = 1'000;

// The most rows to hold of a source. A wide one gets fewer than were `asked` for.
std::size_t excerpt_size(std::size_t asked, std::size_t columns);

// A row is drawn if its lot is at most `highest_lot`, which makes about `share` of them.
struct Lottery {
  std::uint64_t seed = 0, highest_lot = UINT64_MAX;

  static Lottery of_share(std::uint64_t seed, double share);
  std::uint64_t lot_of(std::uint64_t id) const;
};

// Of an excerpt's size, what the uniform rows should come to.
constexpr double uniform_share = 0.4;

// `ids` tell the rows of `part` from the source's others. Of a graph it draws subjects with all their triples, and
// takes all that states a schema.
std::vector<RowId> drawn_rows(const Table& part, std::span<const std::uint64_t> ids, const Lottery& lottery);

// The drawn ones among `ids`, by their lots.
std::vector<RowId> uniform_rows(std::span<const std::uint64_t> ids, const Lottery& lottery);

// By column, prints in rising order.
using WantedValues = std::vector<std::vector<std::uint64_t>>;

// What to fetch for the excerpt `of`, given the uniform rows of all sources, in about `rows` more rows.
WantedValues companions_wanted(const MinedTable& of, std::span<const MinedTable> all, double rows,
                               const Context& context);

std::vector<RowId> rows_holding(const Table& part, const WantedValues& wanted);

}  // namespace limno::discovery
