#pragma once

#include "repair/polls.h"

namespace limno::blame {

// Rows often come from several sources, some more careful than others. If some column tells careful rows from careless
// ones, this counts the votes again, each weighted by how often the rows with its value there are right.
void weigh_voters(Scene& scene, Election& election);

}  // namespace limno::blame
