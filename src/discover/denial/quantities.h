#pragma once

#include <vector>

#include "discover/denial/readings.h"

namespace limno::discovery::denial {

// The columns whose order means something: numbers, dates and times that vary, less serial numbers and codes.
std::vector<ColumnId> find_quantities(Search& search);

}  // namespace limno::discovery::denial
