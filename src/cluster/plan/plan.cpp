#include "cluster/plan/plan.h"

#include <algorithm>

namespace limno::cluster::planning {

ir::ExprPtr settle(const ir::ExprPtr& expr, const Settlements& settlements) {
  if (settlements.empty()) return expr;
  return ir::rewrite(expr, [&](const ir::ExprPtr& node) -> ir::ExprPtr {
    if (!node->query) return nullptr;
    const auto found = std::ranges::find(settlements, ir::fingerprint(*node), &Settlements::value_type::first);
    return found == settlements.end() ? nullptr : found->second;
  });
}

BlockTraits traits_of(const Plan& plan, const Layout& layout, const Region* region, const Grid* grid) {
  const Outline& outline = layout.outline;
  const auto atoms = std::span(outline.legs).first(outline.atoms);
  const bool has_ranges = region != nullptr && region->ranges;
  BlockTraits traits{.copies_rows = atoms.size() > 1 && (outline.partial || has_ranges),
                     .whole = !outline.partial && !has_ranges};
  const auto relation_of = [&](const Leg& leg) { return plan.catalogue.scans[leg.scan].relation; };
  for (std::uint32_t dimension = 0; dimension < outline.dimensions; ++dimension) {
    if (layout.key != dimension && (grid == nullptr || grid->shares[dimension] == 1)) continue;
    if (dimension >= outline.keyed) traits.whole = false;
    for (const Leg& leg : atoms) {
      if (!leg.has(dimension)) traits.copies_rows = true;
      for (const Leg& other : atoms) {
        if (relation_of(leg) == relation_of(other) && leg.keys[dimension] != other.keys[dimension])
          traits.closed = false;
      }
    }
  }
  if (traits.copies_rows) traits.closed = false;
  return traits;
}

}  // namespace limno::cluster::planning
