#pragma once

#include "cluster/plan/received.h"

namespace limno::cluster {

// A row carries its source rows wherever it goes, so it has at most this many.
constexpr std::size_t most_source_rows = std::size_t{1} << 20U;
// A join may repeat a large group's row many times, and takes from it only one more than a report lists.
constexpr std::size_t most_joined_table_rows = 101, most_joined_triples = 1001;

// For rows that `select` made of what was received: their lineage led down to the rows of sources, which it puts in
// `behind`. Only triples keep their cells there.
Lineage trace_sources(const Lineage& made, const ir::Select& select, const Received& received,
                      std::vector<Piece>& behind, const Context& context);

}  // namespace limno::cluster
