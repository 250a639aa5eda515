#pragma once

#include <set>
#include <utility>
#include <vector>

#include "rules/mapping.h"

namespace limno::warehouse {

using LinkColumns = std::set<std::pair<ir::TargetId, ColumnId>>;

// The columns that a map ties to another cell by an unknown. Such a link holds only through a value, never a null.
inline LinkColumns link_columns(const ir::Mapping& mapping) {
  LinkColumns linked;
  for (const ir::Map& map : mapping.maps) {
    std::vector<std::vector<LinkColumns::value_type>> holders(map.unknowns);
    for (const ir::FactPattern& fact : map.facts)
      for (ColumnId column = 0; column < fact.slots.size(); ++column)
        if (!fact.slots[column].value) holders[fact.slots[column].unknown].emplace_back(fact.target, column);
    for (const std::vector<LinkColumns::value_type>& positions : holders)
      if (positions.size() > 1) linked.insert(positions.begin(), positions.end());
  }
  return linked;
}

}  // namespace limno::warehouse
