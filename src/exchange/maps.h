#pragma once

#include <optional>
#include <set>
#include <utility>

#include "rules/mapping.h"

// What the maps say of the targets.
namespace limno::warehouse {

// The relation that `variable` of the map's left side ranges over; none for a variable of a subquery.
std::optional<ir::RelationId> relation_of(const ir::Map& map, ir::VarId variable);

// Both give none for a source or a view.
std::optional<ir::TargetId> target_of(const ir::Mapping& mapping, ir::RelationId relation);
std::optional<ir::TargetId> target_of(const ir::Mapping& mapping, const ir::Map& map, ir::VarId variable);

using TargetColumns = std::set<std::pair<ir::TargetId, ColumnId>>;

// The columns that a map ties to another cell by an unknown. Such a link holds only through a value, never a null.
TargetColumns link_columns(const ir::Mapping& mapping);

}  // namespace limno::warehouse
