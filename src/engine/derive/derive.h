#pragma once

#include <vector>

#include "engine/join/runtime.h"
#include "rules/derivation.h"

// The views that are not selects. What each reads is in `runtime` already.
namespace limno {

// What must be computed before a derived view.
std::vector<ir::RelationId> relations_read(const ir::Relation& view);

Table derive_view(ir::RelationId id, const ir::Relation& view, Runtime& runtime);

// Each of these gives the rows, columns and lineage.

// `id` is the view's own: the lineage of a pair is the pair one step shorter, and that step's edge.
// It reads the first `width` columns of the edges.
Table close_paths(const ir::Closure& closure, ir::RelationId id, std::size_t width, Runtime& runtime);
Table slice_rows(const ir::Slice& slice, Runtime& runtime);
// With the schema too.
Table unite_graphs(const ir::GraphUnion& united, Runtime& runtime);

}  // namespace limno
