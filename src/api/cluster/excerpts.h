#pragma once

#include <span>
#include <vector>

#include "api/remote_data.h"
#include "cluster/task.h"

// Drawing the rows that discover/excerpt.h asks for, from sources that lie on a cluster.
namespace limno::cluster {

// As `specs`. No source gives the driver more than `most_rows`.
std::vector<ExcerptedSource> draw_excerpts(Cluster& cluster, std::span<const SourceSpec> specs, std::size_t most_rows,
                                           std::uint64_t seed, const Job& job);

// Takes pieces, a recipe and what to pick from each relation. Gives those rows, and their numbers apart.
void pick_rows_task(Task& task);

}  // namespace limno::cluster
