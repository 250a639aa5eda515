#include "rules/derivation.h"

namespace limno::ir {

std::vector<RelationId> ingredients_of(const Relation& relation) {
  if (relation.derivation) {
    const auto* step = &relation.derivation->step;
    if (const auto* closure = std::get_if<Closure>(step)) return {closure->edges};
    if (const auto* slice = std::get_if<Slice>(step)) return {slice->input};
    if (const auto* cells = std::get_if<Cells>(step)) return {cells->input};
    if (const auto* united = std::get_if<GraphUnion>(step)) return united->graphs;
  }
  std::vector<RelationId> ingredients;
  for (const Select& select : relation.selects) {
    for (const Atom& atom : select.from.atoms) ingredients.push_back(atom.relation);
  }
  return ingredients;
}

void settle_ties(Program& program, RelationId first) {
  for (RelationId id = first; id < program.relations.size(); ++id) {
    std::shared_ptr<const Derivation>& derivation = program.relations[id].derivation;
    const auto* slice = derivation ? std::get_if<Slice>(&derivation->step) : nullptr;
    if (slice == nullptr || (slice->offset == 0 && !slice->limit)) continue;
    Slice settled = *slice;
    settled.spells_ties = true;
    derivation = std::make_shared<const Derivation>(Derivation{std::move(settled)});
  }
}

}  // namespace limno::ir
