#pragma once

#include <vector>

#include "cluster/plan/exchange.h"
#include "cluster/plan/plan.h"

namespace limno::cluster::planning {

// Answers, in an exchange of their own, the subqueries that would otherwise copy a large table: those that read no
// outer row become literals, and those that read one become columns of its relation. Queries and supplies are changed
// to match, and `result` gains notes, refusals and kept datasets. Returns what stands for each, by query.
std::vector<Settlements> answer_beforehand(Cluster& cluster, std::vector<Query>& queries, Supplies& supplies,
                                           const PlanOptions& options, Exchange& result, const Context& context);

}  // namespace limno::cluster::planning
