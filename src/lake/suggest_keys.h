#pragma once

#include <cstdint>
#include <vector>

#include "lake/search.h"

namespace limno::lake {

// A column of the base table, or two with a comma between, with the candidates for it.
struct SuggestedKey {
  std::string column;
  std::uint64_t distinct = 0;  // keys
  std::vector<Candidate> candidates;
};

// The columns that are worth joining on, those that find the most keys first, each with its `retrieval.top` best
// candidates. Measures and flags are left out, and so are the overlaps that any two columns of integers may have.
// A pair that identifies the rows comes before them all. `own_path` is the base table's within the lake, if it is
// there.
std::vector<SuggestedKey> suggest_keys(const Index& index, const Table& base, std::string_view own_path,
                                       const Retrieval& retrieval, const Context& context);

}  // namespace limno::lake
