#pragma once

#include "repair/findings.h"

namespace limno::blame {

// Explains the remaining violations by few cells: the cell that is in most takes them, and its partners are cleared.
// Where others would explain them nearly as well, they share the blame.
void cover_violations(Scene& scene, Findings& findings);

}  // namespace limno::blame
