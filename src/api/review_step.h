#pragma once

#include "api/ranked_workspace.h"
#include "limno/decide.h"

namespace limno::review {

// Decisions, or else an undo.
struct StepRequest {
  std::span<const Decision> decisions;
  std::optional<std::uint64_t> undo;
  std::string note;
};

// What a step did, as far as a list of suspects has to know.
struct StepEffect {
  std::uint64_t commit = 0;
  std::vector<std::string> shape;
  Step step;

  struct RuleTally {
    std::string name;
    Count added = 0, removed = 0, violations = 0;
  };
  std::vector<RuleTally> rules;  // those that changed

  // For each source, the rows that were edited, deleted or restored, and those of them that are there now.
  struct ChangedRows {
    std::vector<RowId> numbers;
    TablePtr now;
  };
  std::map<ir::RelationId, ChangedRows> rows;

  // Cells that were decided, or of an undo, those whose decision was taken back.
  std::vector<blame::Cell> kept, edited;
  // Both are empty if there were too many to list. An edge has no cells behind a view of tables.
  blame::Edges removed, added;
  PairVerdicts verdicts;  // all
};

// Commits the step, or throws Error.
StepEffect take_step(const std::filesystem::path& folder, const StepRequest& request, const Job& job);

}  // namespace limno::review
