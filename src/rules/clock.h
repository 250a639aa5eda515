#pragma once

#include "rules/syntax.h"

namespace limno::syntax {

// Whether the rule, or a view under it, calls now() or today(). Once it is bound, those are literals like any other.
bool reads_clock(const Rule& rule, const File& file);
bool reads_clock(const Map& map, const File& file);

}  // namespace limno::syntax
