#pragma once

#include "lake/search.h"

namespace limno::lake {

// find_candidates for a key of several columns. The index knows only single columns, so it bounds each table's
// containment, and just the tables whose bound could earn a place are read.
std::vector<Candidate> find_composite_candidates(const Index& index, std::span<const ColumnPtr> key,
                                                 const Retrieval& retrieval, const Context& context);

}  // namespace limno::lake
