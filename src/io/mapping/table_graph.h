#pragma once

#include "io/part.h"

namespace limno::mapping {

// A subject for each row, and a triple for each cell that is not null. Every column of `rows` must have been read.
Source table_to_graph(Source rows, const ReadRequest& request);

}  // namespace limno::mapping
