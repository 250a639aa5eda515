#pragma once

#include "repair/findings.h"

// Cells that are wrong whatever the others hold.
namespace limno::blame {

void find_misfits(Scene& scene, Findings& findings);

// Whether the clause reads one cell of a source and nothing else of its premise.
bool is_flaw(const Scene& scene, const Clause& clause);
void find_flaws(Scene& scene, Findings& findings);

// The rows that a rule over one relation speaks of.
std::size_t count_subjects(Scene& scene, const ir::Rule& rule);

}  // namespace limno::blame
