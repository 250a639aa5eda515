#pragma once

#include "repair/findings.h"

namespace limno::blame {

// Neighbouring cells of a row, each of which is rare in its own column and usual in the other's. It needs no rule.
void find_swaps(Scene& scene, Findings& findings);

}  // namespace limno::blame
