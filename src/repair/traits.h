#pragma once

#include "repair/findings.h"

namespace limno::blame {

// Slips strike rows at random. Unusual values that fill a class of another column, as the codes of one small state do,
// are that class's own, so they are no longer likely.
void excuse_traits(Scene& scene, Findings& findings);

}  // namespace limno::blame
