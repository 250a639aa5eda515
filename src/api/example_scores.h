#pragma once

#include <vector>

#include "engine/engine.h"
#include "report/check_report.h"
#include "rules/print.h"

namespace limno {

// Adds one value of a similarity, unless it is unknown.
void add_score(const ir::Expr& score, const ir::Naming& naming, const Column& values, RowId row, ShownCells& shown);

// Adds the scores of the rule's similarities and models to what is shown with each example. `shown` is as `examples`,
// or is empty.
void add_scores(Engine& engine, const ir::Program& program, const ir::Rule& rule, const std::vector<Example>& examples,
                std::vector<ShownCells>& shown);

}  // namespace limno
