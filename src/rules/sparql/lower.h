#pragma once

#include "rules/program.h"
#include "table/graph.h"

namespace limno::sparql {

struct Query;

// Appends the relations that compute `query` over the source `graph` to `program`, and returns the last, which is the
// result. It has a text column of terms (table/term.h) for each selected variable, named as that is without the `?`,
// with null for unbound. Its lineage leads to the triples that make each solution. The relations have no names.
// `now` is the timestamp that NOW() gives; by default the clock's.
// Throws an Error that points into the query for what cannot be computed.
ir::RelationId lower(const Query& query, ir::RelationId graph, const GraphFacts& facts, ir::Program& program,
                     const Value& now = {});

}  // namespace limno::sparql
