#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rules/binder/targets.h"

// The type of a target's column, which must hold both what the maps put there and what the real table has.
namespace limno::binder {

// Columns that must have one type, since unknowns pass between them, and the values that the maps give them.
struct ColumnGroup {
  std::vector<const Targets::Column*> columns;
  std::vector<Operand> values;
};

// The declared type, or else the common type of the real cells and the values. None if all are always null.
// Throws Error if they have no common type.
std::optional<Type> settle_type(const ColumnGroup& group);

// As a load into a column of that type would convert it. Throws Error if it cannot be done.
Operand fit(const Operand& value, Type type);

}  // namespace limno::binder
