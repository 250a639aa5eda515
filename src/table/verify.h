#pragma once

#include "table/column.h"
#include "table/schema.h"

// Whether what was read from a stored file keeps the promises of its type, which all other code relies on.
namespace limno {

// After the point of a time or timestamp: the units of a day must fit.
constexpr int most_clock_digits = max_digits - 5;

bool is_sound(Type type);
bool is_sound(const Field& field);
// It does not look into `reread`, or at the texts.
bool is_sound(const Column& column);

}  // namespace limno
