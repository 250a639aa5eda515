#pragma once

#include <string>
#include <vector>

#include "engine/delta/index.h"
#include "engine/engine.h"

namespace limno {

// A program with the same results in a form that can be maintained. Relations and rules keep their ids. Helper
// relations are added after them (so a view may read a later one): the ungrouped answers under a grouped or distinct
// view, say, or the one row of an aggregate over a whole table.
struct MaintainedProgram {
  ir::Program program;
  std::vector<ir::RelationId> view_order;  // the views that rules need, each after those that it reads
  std::vector<IndexSpec> indexes;          // all that its views and rules probe
};
MaintainedProgram for_maintenance(const ir::Program& program);

// The rows to store at first. The stored rows of all that it reads are numbered by their places in the engine's tables.
TablePtr start_view(const MaintainedProgram& maintained, ir::RelationId view, Engine& engine, const Context& context);

// `changes` holds those of all that it reads. A row that is made from the same rows as before, or is the same group,
// keeps its number.
Change update_view(const MaintainedProgram& maintained, ir::RelationId view, StoredRelations stored,
                   const Changes& changes, const Context& context);

// For `explain`: how a workspace keeps the rule up to date, or why it evaluates it afresh.
std::string maintenance_of(const ir::Rule& rule, const ir::Program& program);

}  // namespace limno
