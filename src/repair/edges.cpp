#include "repair/edges.h"

#include "engine/plan/query.h"
#include "repair/footprint.h"

namespace limno::blame {

void add_edge(Edges& edges, EdgeName name, std::span<const Cell> cells) {
  make_set(name.rows);
  std::vector<Cell>& own = edges[std::move(name)];
  own.insert(own.end(), cells.begin(), cells.end());
  make_set(own);
}

// Lineage leads only from a view to its sources, so a view's violating rows are searched.
Buffer<RowId> EdgeFinder::rows_holding(Cell cell, const Clause& clause, std::size_t atom,
                                       const Tuples& violating) const {
  const ir::RelationId relation = scene_.program.rules[clause.rule].premise.atoms[atom].relation;
  const bool is_source = scene_.program.relations[relation].is_source();
  Footprint footprint(scene_);
  std::vector<Cell> cells;
  Buffer<RowId> rows;
  const auto consider = [&](RowId row) {
    cells.clear();
    for (const Role& role : clause.roles) {
      if (role.atom == atom) footprint.add(relation, row, role.column, cells);
    }
    if (std::ranges::find(cells, cell) != cells.end()) rows.push_back(row);
  };
  if (is_source && relation == cell.relation) consider(cell.row);
  for (std::size_t item = 0; !is_source && item < violating.size; ++item) consider(violating.bindings[0].row(item));
  return rows;
}

bool EdgeFinder::add(Cell cell, std::uint32_t rule, std::size_t most, Edges& edges) {
  // A row of a view may stand for a whole group.
  constexpr std::size_t most_rows = 1'000'000;
  const std::vector<ir::Atom>& atoms = scene_.program.rules[rule].premise.atoms;
  if (!violating_.contains(rule)) violating_[rule] = scene_.violating_inputs(rule);
  Footprint footprint(scene_);
  LineageTracer tracer(scene_.runtime.tables);
  std::size_t rows_seen = 0;
  const auto add_violations = [&](const Clause& clause, const Tuples& violations) {
    for (std::size_t item = 0; item < violations.size; ++item) {
      if (edges.size() >= most || rows_seen >= most_rows) return false;
      EdgeName name{rule};
      for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
        const RowId row = violations.bindings[atom].row(item);
        for (const RowRef source : tracer.trace(atoms[atom].relation, {&row, 1}))
          name.rows.push_back({source.relation, scene_.table(source.relation).origins.number(source.row)});
      }
      std::vector<Cell> cells;
      for (const Role& role : clause.roles)
        footprint.add(atoms[role.atom].relation, violations.bindings[role.atom].row(item), role.column, cells);
      for (Cell& held : cells) held.row = scene_.table(held.relation).origins.number(held.row);
      rows_seen += name.rows.size();
      add_edge(edges, std::move(name), cells);
    }
    return true;
  };
  for (const Clause& clause : scene_.clauses(rule)) {
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
      Inputs inputs = violating_[rule];
      Buffer<RowId> rows = rows_holding(cell, clause, atom, inputs[atom]);
      if (rows.empty()) continue;
      inputs[atom] = scene_.rows_of(atoms[atom], std::move(rows));
      const auto take = [&](const Tuples& violations) { return add_violations(clause, violations); };
      const bool is_whole = list_answers(clause.conditions, inputs, scene_.runtime, take);
      scene_.runtime.matches.clear();
      if (!is_whole) return false;
    }
  }
  return true;
}

}  // namespace limno::blame
