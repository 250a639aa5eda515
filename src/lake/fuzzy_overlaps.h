#pragma once

#include "lake/search.h"

namespace limno::lake {

// As Index::overlaps, counting fuzzy partners too. The index is asked for the keys and for near spellings of a sample
// of them, and the most promising columns are then read and measured. So no count is too high, but a column that holds
// none of those spellings is missed.
std::vector<Overlap> fuzzy_overlaps(const Index& index, std::span<const QueryKey> keys, std::uint64_t least_keys,
                                    const Retrieval& retrieval, const Context& context);

}  // namespace limno::lake
