#pragma once

#include <functional>

#include "engine/detection.h"
#include "engine/plan/inputs.h"

namespace limno {

// Counts one rule's violations and judges them. The relations that it reads are in `runtime`.
Detection detect_violations(const ir::Rule& rule, const ir::Program& program, std::size_t examples, Runtime& runtime);

// The parts of that, for those who keep its results up to date.

// Sets `violations`, `by_breach` and `row_counts`, for the violations among these rows of each atom.
void count_violations(const ir::Rule& rule, const Inputs& inputs, Detection& detection, Runtime& runtime);

// Whether the rule has two atoms, and every violation's mirror image is one too.
bool is_symmetric(const ir::Rule& rule);

// Of these rows of the first atom, those that violate a rule on two rows of one relation by being paired with
// themselves.
std::uint64_t count_self_pairs(const ir::Rule& rule, const Tuples& rows, Runtime& runtime);

bool needs_eligible_rows(const ir::Rule& rule);
// The conditions of the premise that read this atom alone.
ir::Exprs own_conditions(const ir::Rule& rule, std::size_t atom);
// Of these rising rows of a relation (with no list, all), those that meet the own conditions of one of its atoms.
std::uint64_t count_eligible_rows(const ir::Rule& rule, ir::RelationId relation, const RowList& rows, Runtime& runtime);
// Of all its relations; 0 if the rule has no need of them.
std::uint64_t count_eligible_rows(const ir::Rule& rule, Runtime& runtime);

// Sets `tolerated`, `empty_relations` and the verdict from the totals.
using RowsOfSource = std::function<std::size_t(ir::RelationId source)>;
void judge(const ir::Rule& rule, const ir::Program& program, const RowsOfSource& rows_of, Detection& detection);

}  // namespace limno
