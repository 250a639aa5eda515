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
};

// The relations that a rule keeps counts for: those of its atoms, each once.
std::vector<ir::RelationId> counted_relations(const ir::Rule& rule);

struct RuleUpdate {
  RuleState state;
  Count added = 0, removed = 0;
  std::vector<CountChanges> counts;  // as counted_relations
};

// Violations that came or went. Their rows are those of `tables`, which are as the program's relations, and hold
// numbers and the columns that the rule reads, as they are after the change (for `added`) or were before it.
using TakeChanged = std::function<void(bool added, const std::vector<TablePtr>& tables, const ViolationBatch& batch)>;

std::vector<IndexSpec> indexes_for(const ir::Rule& rule, const ir::Program& program);

// From a full check of tables whose rows have rising numbers.
RuleUpdate start_rule(const ir::Rule& rule, const Detection& detection, Engine& engine, const Context& context);

struct RuleInputs {
  const ir::Program& program;
  // The rule as it was last evaluated. It differs from the new one only in literals: the clock's, for one.
  const ir::Rule& before;
  const ir::Rule& after;
  const RuleState& state;
  StoredRelations stored;
  std::span<const StoredCounts* const> counts;  // as counted_relations
  const Changes& changes;                       // those of views too
};

// `take` may be empty.
RuleUpdate update_rule(const RuleInputs& inputs, const TakeChanged& take, const Context& context);

// What a report needs, from the stored state and the surroundings of a few violating rows. Its totals and verdict are
// those of a fresh check; its examples and key groups are true ones, and are rows of `tables`.
struct StoredDetection {
  Detection detection;
  std::vector<TablePtr> tables;  // as the program's relations, with all columns and origins
};
StoredDetection describe_state(const ir::Rule& rule, const ir::Program& program, const RuleState& state,
                               StoredRelations stored, std::span<const StoredCounts* const> counts,
                               std::size_t examples, const Context& context);

}  // namespace limno
