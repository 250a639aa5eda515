#include <algorithm>

#include "engine/delta/views/view_update.h"
#include "engine/derive/derive.h"
#include "engine/lineage.h"
#include "engine/view.h"

namespace limno {
namespace {

using namespace views;

// `add(row, refs)` appends the lineage of a row.
template <typename Add>
Lineage lineage_by_row(std::size_t rows, Add add) {
  Lineage lineage;
  lineage.offsets.push_back(0);
  for (RowId row = 0; row < rows; ++row) {
    add(row, lineage.rows);
    lineage.offsets.push_back(lineage.rows.size());
  }
  return lineage;
}

Lineage of_answers(const StoredView& view, const Table& rows) {
  const std::vector<ir::Select>& selects = view.relation().selects;
  const std::size_t hidden = view.upkeep().shown, first_atom = hidden + (selects.size() > 1 ? 1 : 0);
  return lineage_by_row(rows.rows, [&](RowId row, Buffer<RowRef>& refs) {
    const auto select = static_cast<std::size_t>(selects.size() > 1 ? rows.columns[hidden]->ints[row] : 0);
    std::size_t column = first_atom;
    for (const ir::Atom& atom : selects[select].from.atoms) {
      refs.push_back({atom.relation, static_cast<RowId>(rows.columns[column++]->ints[row])});
    }
  });
}

Lineage of_first_members(const StoredView& view, const Table& rows) {
  const Column& first = *rows.columns[members_column(view.relation().selects.front()) + 1];
  return one_row_each(view.upkeep().members.relation, rows.rows,
                      [&](std::size_t row) { return static_cast<RowId>(first.ints[row]); });
}

// Finds the rows among those that were just computed from the runtime's tables.
Lineage as_computed(const StoredView& view, const Table& rows, const Table& computed, Runtime& runtime) {
  const Buffer<RowId> places = pair_rows(rows, computed, view.upkeep().identity, runtime);
  Buffer<RowRef> pending;
  return lineage_by_row(rows.rows, [&](RowId row, Buffer<RowRef>& refs) {
    view.context.check_cancelled();
    if (places[row] != no_row) pending.push_back({view.id, places[row]});
    // A pair of a closure is made from a shorter one.
    while (!pending.empty()) {
      const RowRef next = pending.back();
      pending.resize(pending.size() - 1);
      if (next.relation != view.id) {
        refs.push_back({next.relation, runtime.tables[next.relation]->origins.number(next.row)});
        continue;
      }
      const std::span<const RowRef> parts = computed.lineage->of(next.row);
      for (std::size_t i = parts.size(); i-- > 0;) pending.push_back(parts[i]);
    }
  });
}

Lineage of_groups(const StoredView& view, const Table& rows) {
  const auto [input, columns] = *reads_of(view.relation(), view.maintained.program).begin();
  Runtime runtime = view.runtime();
  runtime.tables[input] = share(stored_members(view, rows, columns));
  return as_computed(view, rows, compute_view(view.relation(), runtime), runtime);
}

Lineage of_derivation(const StoredView& view, const Table& rows) {
  Runtime runtime = view.load_inputs(Changes(view.stored.size()));
  return as_computed(view, rows, derive_view(view.id, view.relation(), runtime), runtime);
}

}  // namespace

Lineage lineage_of(const MaintainedProgram& maintained, ir::RelationId view, const Table& rows, StoredRelations stored,
                   const Context& context) {
  const StoredView subject{maintained, view, stored, context};
  const Upkeep& upkeep = subject.upkeep();
  if (rows.rows == 0 || upkeep.witnesses == Upkeep::Witnesses::none) return no_lineage(rows.rows);
  switch (upkeep.method) {
    case Upkeep::Method::answers:
      return of_answers(subject, rows);
    case Upkeep::Method::groups:
      return upkeep.witnesses == Upkeep::Witnesses::first ? of_first_members(subject, rows) : of_groups(subject, rows);
    case Upkeep::Method::cells:
      return one_row_each(std::get<ir::Cells>(subject.relation().derivation->step).input, rows.rows,
                          [&](std::size_t row) { return rows.origins.number(static_cast<RowId>(row)); });
    case Upkeep::Method::afresh:
      return of_derivation(subject, rows);
    default:
      return no_lineage(rows.rows);
  }
}

}  // namespace limno
