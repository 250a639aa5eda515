#pragma once

#include "repair/findings.h"

namespace limno::blame {

// In plain words, for a suspect whose other fields are set. `finding` is null for one that is merely in violations.
std::string reason_for(const Scene& scene, const Suspect& suspect, const Finding* finding);

}  // namespace limno::blame
