#pragma once

#include <span>
#include <vector>

#include "limno/decide.h"
#include "workspace/decisions.h"
#include "workspace/workspace.h"

// From what was asked for to the change of rows that it takes. Both throw Error if any part cannot be done, and may
// widen a source's types in the open transaction.
namespace limno::review {

// Fills in the entries of `step`.
Changes plan_decisions(Workspace& workspace, std::span<const Decision> decisions, Step& step, const Context& context);

// Sets `step.undoes`, to `wanted` or for 0 to the latest of `earlier` that stands.
Changes plan_undo(Workspace& workspace, std::span<const Step> earlier, std::uint64_t wanted, Step& step,
                  const Context& context);

}  // namespace limno::review
