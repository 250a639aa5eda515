#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "rules/binder/targets.h"

namespace limno::binder {

// A map whose names are resolved and whose expressions are bound, but whose values do not yet have the types of the
// columns that they go to. Those types depend on all maps together.
struct MapDraft {
  // `left` is a column of a target. Both sides have an expression.
  struct Equality {
    Operand left, right;
    SourceRange where;
  };

  struct Cell {
    std::size_t fact = 0;
    Position position = 0;
  };

  // Cells of the new facts that get one value, or with none share one unknown.
  struct Filling {
    std::vector<Cell> cells;
    std::optional<Operand> value;
  };

  const syntax::Map* written = nullptr;
  ir::Query left;               // without the joins
  std::vector<Equality> joins;  // the equalities of the left side on columns of targets
  std::vector<ir::TargetId> facts;
  std::vector<Filling> fillings;
  std::vector<Equality> equations;
  std::map<ir::VarId, Position> first_positions;  // of each variable of the left side that is a fact
  std::vector<Diagnostic> mistakes;
  bool complete = true;  // otherwise a cell may lack its value because of a mistake

  // The column of a target that a cell of the left side reads, if it does.
  std::optional<Position> position_of(const ir::Expr& cell) const;
  // The same, for a value that is that column and nothing more.
  std::optional<Position> position_of(const Operand& value) const;
};

// `catalog` has been asked for the relations of the map, and has the targets with their types so far.
MapDraft draft_map(const syntax::Map& map, const Catalog& catalog, const Targets& targets);

// Names a cycle through which the maps could make new values without end, unless they are weakly acyclic.
std::optional<Diagnostic> find_cycle(std::span<const MapDraft> maps, const Targets& targets);

}  // namespace limno::binder
