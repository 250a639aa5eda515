#pragma once

#include "cluster/pieces/relation.h"
#include "cluster/task.h"
#include "cluster/views/type_solutions.h"
#include "rules/program.h"
#include "rules/sparql/doubts.h"

namespace limno::cluster {

// sparql::find_doubts for a view on a cluster. Only if its solutions or a column of them are empty, a triple for each
// predicate and class of the graph is brought to the driver. `lowered` are the relations that the query became.
sparql::Doubts doubts_of_view(Cluster& cluster, const sparql::Query& query, std::span<const ir::Relation> lowered,
                              Shapes shapes, ir::RelationId graph, Dataset triples, const TypedSolutions& solutions,
                              const Context& context);

void sample_vocabulary(Task& task);

}  // namespace limno::cluster
