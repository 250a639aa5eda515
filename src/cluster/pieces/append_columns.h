#pragma once

#include <span>
#include <vector>

#include "base/context.h"
#include "table/table.h"

namespace limno::cluster {

// The columns of the tables one after another, with all that they hold: spellings, styles, what their texts mostly are,
// and which of them share a dictionary. Each has one type in all tables, and is null in the rows of one that lacks it.
std::vector<ColumnPtr> append_columns(std::span<const Table* const> tables, const Context& context);

}  // namespace limno::cluster
