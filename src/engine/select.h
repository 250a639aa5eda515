#pragma once

#include <span>

#include "engine/plan/inputs.h"
#include "rules/program.h"

namespace limno {

// The columns and lineage that one select gives over the answers of these joins, which are as for all_answers (view.h).
Table compute_select(const ir::Select& select, std::span<const Inputs> joins, Runtime& runtime);

}  // namespace limno
