#pragma once

#include "engine/join/runtime.h"
#include "rules/program.h"

namespace limno::views {

// Three rows of a relation of groups for each of some groups: as it is stored, and as folded from only the rows that
// left it or only those that joined it. The last two may be no_row.
struct Partials {
  std::vector<ColumnPtr> columns;
  Buffer<RowId> stored, left, joined;
};

// The groups' new rows, worked out from the partials alone. Where that cannot be done for a group, as when its least
// value has left, it is marked in `unknown` and its row means nothing.
std::vector<ColumnPtr> advance_groups(const ir::Select& groups, const Partials& partials, std::span<bool> unknown,
                                      const Context& context);

// Whether an aggregate can be advanced, at least as a rule.
bool is_running(ir::Op aggregate);

}  // namespace limno::views
