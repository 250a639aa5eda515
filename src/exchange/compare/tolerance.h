#pragma once

#include "rules/program.h"

namespace limno::warehouse {

// Both values are of one type. A percentage is of `expected`. Nulls and misfits are near nothing.
bool within_tolerance(const Value& expected, const Value& actual, const ir::Tolerance& tolerance);

}  // namespace limno::warehouse
