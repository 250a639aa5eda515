#include "exchange/maps.h"

#include <algorithm>
#include <vector>

namespace limno::warehouse {

std::optional<ir::RelationId> relation_of(const ir::Map& map, ir::VarId variable) {
  const auto atom = std::ranges::find(map.left.atoms, variable, &ir::Atom::var);
  return atom != map.left.atoms.end() ? std::optional(atom->relation) : std::nullopt;
}

std::optional<ir::TargetId> target_of(const ir::Mapping& mapping, ir::RelationId relation) {
  const auto found = std::ranges::find(mapping.targets, relation, &ir::Target::relation);
  if (found == mapping.targets.end()) return std::nullopt;
  return static_cast<ir::TargetId>(found - mapping.targets.begin());
}

std::optional<ir::TargetId> target_of(const ir::Mapping& mapping, const ir::Map& map, ir::VarId variable) {
  const std::optional<ir::RelationId> relation = relation_of(map, variable);
  return relation ? target_of(mapping, *relation) : std::nullopt;
}

TargetColumns link_columns(const ir::Mapping& mapping) {
  TargetColumns linked;
  for (const ir::Map& map : mapping.maps) {
    std::vector<std::vector<TargetColumns::value_type>> holders(map.unknowns);
    for (const ir::FactPattern& fact : map.facts)
      for (ColumnId column = 0; column < fact.slots.size(); ++column)
        if (!fact.slots[column].value) holders[fact.slots[column].unknown].emplace_back(fact.target, column);
    for (const std::vector<TargetColumns::value_type>& positions : holders)
      if (positions.size() > 1) linked.insert(positions.begin(), positions.end());
  }
  return linked;
}

}  // namespace limno::warehouse
