#pragma once

#include "cluster/pieces/relation.h"
#include "cluster/task.h"
#include "io/findings.h"

namespace limno::cluster {

// A graph is a set. Each portion has dropped its own repeats; this drops the triples that an earlier portion has too,
// closes the gaps in the ids, and adds to `findings`. The pieces have `key`.
void drop_repeated_triples(Cluster& cluster, Relation& graph, std::int64_t key, SourceFindings& findings);

// Its tasks.
void deal_triples(Task& task);
void find_repeated_triples(Task& task);
void key_by_portion(Task& task);
void drop_triples(Task& task);

}  // namespace limno::cluster
