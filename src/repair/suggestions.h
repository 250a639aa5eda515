#pragma once

#include "repair/findings.h"

namespace limno::blame {

// Sets `suggestion` and `remove`. What a cell gets does not depend on which others are asked about.
void suggest(Scene& scene, const Findings& findings, std::span<Suspect> suspects);

}  // namespace limno::blame
