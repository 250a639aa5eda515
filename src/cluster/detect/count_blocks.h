#pragma once

#include "cluster/detect/agenda.h"
#include "cluster/task.h"

namespace limno::cluster::detect {

// The task that runs the engine on a partition's blocks. It takes an Assignment, its place among the stages, the number
// of homes and how many examples are wanted, and gives a Digest and parcels.
void count_blocks(Task& task, const Agenda& agenda);

}  // namespace limno::cluster::detect
