#pragma once

#include "engine/join/runtime.h"
#include "rules/program.h"

// The rows that a rule could not judge, so that none is dropped silently.
namespace limno {

// Rows of X with a null or a misfit in a column that the rule compares.
std::uint64_t count_skipped_rows(const ir::Rule& rule, Runtime& runtime);

// Rows, in any table that the rule reads, with a misfit that leaves a condition unknown or drops out of an aggregate.
// The consequence of a one-variable rule does not count, since a misfit there is a violation. Nor does a row
// that a one-row condition rules out anyway.
std::uint64_t count_misfit_rows(const ir::Rule& rule, const ir::Program& program, Runtime& runtime);

// Whether, within the bounds of these tables' columns, arithmetic on several rows can overflow. If not, each row counts
// in the above or does not, whatever other rows there are.
bool can_overflow_across_rows(const ir::Rule& rule, const ir::Program& program, Runtime& runtime);

}  // namespace limno
