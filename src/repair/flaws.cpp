#include "repair/flaws.h"

#include "repair/spelling.h"
#include "table/parse_value.h"

namespace limno::blame {
namespace {

// One row in ten may lack an inferred type. A spelling that many of them share, such as "unknown", is probably meant.
constexpr std::uint32_t fewest_for_a_marker = 5;
constexpr double misfit_score = 0.9, marker_score = 0.45, decorated_score = 0.7;

// Text that is mostly numbers may be meant to hold other things too, so only numbers with a sign or a unit are
// suspects.
void find_decorated_numbers(const Column& column, Place place, Findings& findings) {
  std::vector<bool> decorated(column.dictionary->size());
  for (std::size_t code = 0; code < decorated.size(); ++code) {
    if (column.reread->state(code) != State::misfit) continue;
    const std::string text((*column.dictionary)[code]), bare = bare_number(text);
    decorated[code] = bare != text && parse_value(bare, column.reread->type.kind);
  }
  for (RowId row = 0; row < column.size; ++row) {
    if (column.state(row) == State::value && decorated[static_cast<std::size_t>(column.ints[row])])
      findings.add({place.first, row, place.second}, {.score = decorated_score});
  }
}

}  // namespace

void find_misfits(Scene& scene, Findings& findings) {
  for (ir::RelationId relation = 0; relation < scene.program.relations.size(); ++relation) {
    if (!scene.holds_cells(relation)) continue;
    const Table& table = scene.table(relation);
    for (ColumnId id = 0; id < table.columns.size(); ++id) {
      const Column* column = table.columns[id].get();
      if (column == nullptr) continue;
      if (column->reread && column->reread->misfits > 0 && is_number(column->reread->type.kind))
        find_decorated_numbers(*column, {relation, id}, findings);
      if (column->misfits == 0) continue;
      scene.runtime.context.check_cancelled();
      Buffer<RowId> rows;
      for (RowId row = 0; row < column->size; ++row) {
        if (column->states[row] == State::misfit) rows.push_back(row);
      }
      const ColumnValues misfits(share(column->take(rows)), scene.runtime);
      for (RowId i = 0; i < rows.size(); ++i) {
        const bool is_marker = table.schema[id].typing == Typing::inferred &&
                               misfits.rows_like(i) >= fewest_for_a_marker && 2 * misfits.rows_like(i) > rows.size();
        findings.add({relation, rows[i], id}, {.score = is_marker ? marker_score : misfit_score});
      }
    }
  }
}

bool is_flaw(const Scene& scene, const Clause& clause) {
  const std::vector<ir::Atom>& atoms = scene.program.rules[clause.rule].premise.atoms;
  return atoms.size() == 1 && clause.roles.size() == 1 && scene.holds_cells(atoms[0].relation);
}

std::size_t count_subjects(Scene& scene, const ir::Rule& rule) {
  const Tuples rows = inputs_of(rule.premise.atoms, scene.runtime).front();
  if (rule.consequence.empty() || rule.premise.conditions.empty()) return rows.size;
  return filter_tuples(rows, rule.premise.conditions, scene.runtime).size;
}

void find_flaws(Scene& scene, Findings& findings) {
  for (std::uint32_t id = 0; id < scene.program.rules.size(); ++id) {
    const ir::Rule& rule = scene.program.rules[id];
    for (const Clause& clause : scene.clauses(id)) {
      if (!is_flaw(scene, clause)) continue;
      scene.runtime.context.check_cancelled();
      Tuples rows = scene.violating_inputs(id).front();
      if (scene.clauses(id).size() > 1) rows = filter_tuples(rows, clause.conditions, scene.runtime);
      if (rows.size == 0) continue;
      const Finding finding{.score = reliability(rows.size, count_subjects(scene, rule)),
                            .cause = Cause::flaw,
                            .rule = id,
                            .clause = &clause};
      for (std::size_t item = 0; item < rows.size; ++item)
        findings.add({rule.premise.atoms[0].relation, rows.bindings[0].row(item), clause.roles[0].column}, finding);
    }
  }
}

}  // namespace limno::blame
