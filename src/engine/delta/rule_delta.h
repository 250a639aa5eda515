#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/delta/index.h"
#include "engine/engine.h"

namespace limno {

// What is kept of a rule between updates, apart from its counts for each row. It is stored as it is.
struct RuleState {
  Count violations = 0;
  std::vector<Count> by_breach;
  std::uint64_t rows = 0, excess = 0, skipped = 0, eligible_rows = 0, misfit_rows = 0, self_pairs = 0;
  std::uint64_t key_group_count = 0;
  // What tells when `misfit_rows` has to be counted afresh: the most digits that were ever seen in a column of
  // arithmetic on several rows, and a digest of the written rule and the views beneath it.
  std::uint64_t widest_digits = 0, view_digest = 0;
};

// The relations that a rule keeps counts for: those of its atoms, each once. A row's count is the sum over the atoms of
// the violations in which that atom takes it.
std::vector<ir::RelationId> counted_relations(const ir::Rule& rule);

struct RuleUpdate {
  RuleState state;
  Count added = 0, removed = 0;
  std::vector<CountChanges> counts;  // as counted_relations
};

// Violations that came or went. Their rows are those of `tables`, which are as the program's relations, and hold
// numbers and the columns that the rule reads, as they are after the change (for `added`) or were before it. A rule
// with no atoms gives a batch of size 1 with no rows. Schema findings are not listed.
using TakeChanged = std::function<void(bool added, const std::vector<TablePtr>& tables, const ViolationBatch& batch)>;

std::vector<IndexSpec> indexes_for(const ir::Rule& rule, const ir::Program& program);

// From a full check of tables whose rows have rising numbers. `rule` and `program` are as they were written, not as
// for_maintenance left them, and so was the rule that was checked.
RuleUpdate start_rule(const ir::Rule& rule, const ir::Program& program, const Detection& detection, Engine& engine);

struct RuleInputs {
  const ir::Program& program;
  // The rule as it was last evaluated, and as it is now. If they differ, as when the clock has moved or the rule was
  // edited, it is evaluated afresh. They must have the same atoms (have_same_atoms), and both name `program`'s
  // relations.
  const ir::Rule& before;
  const ir::Rule& after;
  const RuleState& state;
  StoredRelations stored;
  std::span<const StoredCounts* const> counts;  // as counted_relations
  const Changes& changes;                       // those of views too
  // The program and `after` as they were written, by which rows are skipped or passed over for a misfit.
  const ir::Program& written_program;
  const ir::Rule& written;
};

// Whether their atoms are of the same relations in the same order, so that violations of both can be compared.
bool have_same_atoms(const ir::Rule& a, const ir::Rule& b);

// `take` may be empty.
RuleUpdate update_rule(const RuleInputs& inputs, const TakeChanged& take, const Context& context);

// What a report needs, from the stored state and the surroundings of a few violating rows. Its totals and verdict are
// those of a fresh check; its examples and key groups are true ones, and are rows of `tables`. It has no
// row counts and no near matches.
struct StoredDetection {
  Detection detection;
  // As the program's relations, with numbers and the columns that the rule reads. They hold the rows of the examples'
  // aggregates too.
  std::vector<TablePtr> tables;
};
StoredDetection describe_state(const ir::Rule& rule, const ir::Program& program, const RuleState& state,
                               StoredRelations stored, std::span<const StoredCounts* const> counts,
                               std::size_t examples, const Context& context);

}  // namespace limno
