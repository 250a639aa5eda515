#pragma once

#include "repair/findings.h"

namespace limno::blame {

// Rare spellings of a common value, in columns of categories that are otherwise far apart. It needs no rule.
void find_slips(Scene& scene, Findings& findings);

}  // namespace limno::blame
