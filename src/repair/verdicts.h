#pragma once

#include "repair/polls.h"

namespace limno::blame {

// Turns lost votes and gaps into findings, a row at a time, blaming as few of its cells as will explain them.
void judge_votes(Scene& scene, const Election& election, Findings& findings);

}  // namespace limno::blame
