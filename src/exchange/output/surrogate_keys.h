#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exchange/instance.h"
#include "table/table.h"

namespace limno::warehouse {

// A column whose unknowns are no ids and could not be null either, so that they got values with no meaning.
struct Placeholders {
  ir::TargetId target = 0;
  ColumnId column = 0;
  std::uint64_t cells = 0;
};

struct Loadable {
  Instance instance;  // it has no unknowns and no origins
  std::vector<Placeholders> placeholders;
};

// Gives each unknown a value such that the maps still hold, and a core maps into the result in no new way.
// Ids count from 1 in their target's order, past any constant that they could meet. An unknown that nothing depends on
// becomes null. `sources` is as for chase(). Throws Error if a column's type has too few values.
Loadable assign_surrogate_keys(const Instance& instance, const ir::Mapping& mapping, std::span<const TablePtr> sources,
                               Constants& constants, const Context& context);

}  // namespace limno::warehouse
