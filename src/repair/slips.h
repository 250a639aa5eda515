#pragma once

#include "repair/findings.h"

namespace limno::blame {

// Rare spellings of a common value, in columns of categories that are otherwise far apart. It needs no rule.
void find_slips(Scene& scene, Findings& findings);

// Whether the column was read, and is text with few enough values.
bool may_hold_categories(const Table& table, ColumnId id);

}  // namespace limno::blame
