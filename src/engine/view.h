#pragma once

#include "engine/plan/inputs.h"
#include "rules/program.h"

namespace limno {

// The rows of a view, with their lineage. The relations that it reads are in `runtime`.
Table compute_view(const ir::Relation& view, Runtime& runtime);

// The same with no lineage.
Table compute_rows(const ir::Relation& view, Runtime& runtime);

// The answers of each of these joins in turn. There is at least one, and all have the same variables and tables.
Tuples all_answers(const ir::Exprs& conditions, std::span<const Inputs> joins, Runtime& runtime);

// The relations that these atoms and expressions name, subqueries included, each once.
std::vector<ir::RelationId> relations_read(const ir::Query& query, const ir::Exprs& more = {});

}  // namespace limno
