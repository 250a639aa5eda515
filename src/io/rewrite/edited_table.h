#pragma once

#include <span>

#include "io/rewrite/rewrite.h"

namespace limno::rewrite {

// The source's table with the edits made, and its columns' types kept. An edit that its type cannot hold is refused.
// `edits` are by row. Not for a graph.
TablePtr edited_table(const EditedSource& source, std::span<Edit* const> edits, const Context& context);

}  // namespace limno::rewrite
