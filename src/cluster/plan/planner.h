#pragma once

#include <span>

#include "cluster/plan/plan.h"
#include "cluster/plan/statistics.h"

namespace limno::cluster::planning {

// Sets the plan's layouts, key sets and cells, for its number of partitions. Outlines with no answer get no layout.
void lay_out(std::span<const Outline> outlines, const Statistics& statistics, const PlanOptions& options, Plan& plan,
             const Context& context);

// Each outline as one block, which takes no statistics.
void lay_out_whole(std::span<const Outline> outlines, Plan& plan);

}  // namespace limno::cluster::planning
