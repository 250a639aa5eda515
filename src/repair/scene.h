#pragma once

#include <functional>
#include <map>
#include <utility>

#include "engine/plan/inputs.h"
#include "repair/clauses.h"
#include "repair/column_values.h"

namespace limno::blame {

// A column of a source.
using Place = std::pair<ir::RelationId, ColumnId>;

// The rules, their violations and their tables, for every step of the search for suspects.
class Scene {
 public:
  Scene(const ir::Program& rules, Engine& engine, std::span<const Detection* const> found, const Context& context);

  const ir::Program& program;
  const std::span<const Detection* const> detections;
  Runtime runtime;

  // Where the tables are a part of the data: the same with the rows behind its views added, each of which has a
  // lineage that names sources alone. No condition is evaluated on those rows.
  std::span<const TablePtr> flattened;

  std::span<const TablePtr> tables() const { return flattened.empty() ? runtime.tables : flattened; }
  const Table& table(ir::RelationId relation) const { return *tables()[relation]; }
  // Whether its rows are made of cells that can be suspects: it is neither a view nor a graph.
  bool holds_cells(ir::RelationId relation) const;
  bool is_triple(Cell cell) const { return table(cell.relation).graph != nullptr; }
  bool states_a_class(Cell cell) const;
  // A cell as it was written, or a triple's object as a term.
  std::string spelling(Cell cell) const;
  const ColumnValues& values(ir::RelationId relation, ColumnId column);

  // Empty for a rule with no violation that holds a row.
  const std::vector<Clause>& clauses(std::uint32_t rule) const { return clauses_[rule]; }
  // Whether the rule is a functional dependency on a source, which its groups settle by vote.
  bool is_voted_on(std::uint32_t rule) const;

  Tuples rows_of(const ir::Atom& atom, Buffer<RowId> rows) const;
  // For each atom, the rows that it takes in any violation.
  Inputs violating_inputs(std::uint32_t rule) const;

  struct Answers {
    Count total = 0;
    std::vector<RowCounts> by_atom;
  };
  Answers count(const ir::Exprs& conditions, const Inputs& inputs);

  // Where the tables are a part of the data: gives conditions the form in which they can be evaluated there.
  std::function<ir::Exprs(const ir::Exprs&)> localise = [](const ir::Exprs& conditions) { return conditions; };

 private:
  std::vector<std::vector<Clause>> clauses_;
  std::map<Place, ColumnValues> values_;
};

}  // namespace limno::blame
