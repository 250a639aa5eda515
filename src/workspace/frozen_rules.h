#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/delta/view_delta.h"
#include "workspace/frozen_matchers.h"
#include "workspace/workspace.h"

namespace limno {

// A definition's rules, bound for one reading of the clock.
struct FrozenRules {
  BoundProgram bound;
  MaintainedProgram maintained;
  std::vector<WeightSource> weights;
  std::optional<Diagnostic> mistake;  // with one, `maintained` is empty
};

// With paths that work from any folder.
syntax::File parse_definition(const Definition& definition);

FrozenRules bind_definition(const Definition& definition, const syntax::File& file, const Value& now,
                            const Store& store, const Context& context);

std::vector<Workspace::Source> sources_of(const Definition& definition, const syntax::File& file,
                                          const BoundProgram& bound);

// Short, and the same in every release.
std::string digest(std::string_view text);

// A digest of what is stored for the rules. It differs if another release, or another model, would store other things.
std::string layout_of(const MaintainedProgram& maintained);

// Whether they have the same expressions, down to the literals.
bool are_alike(const ir::Program& a, const ir::Program& b);

}  // namespace limno
