#include "engine/delta/views/view_update.h"

#include <algorithm>

#include "engine/derive/derive.h"
#include "engine/derive/term_cells.h"
#include "engine/view.h"

namespace limno {
namespace views {
namespace {

// What the clock can change of a view.
std::string fingerprint(const ir::Relation& view) {
  std::string text;
  for (const ir::Select& select : view.selects) {
    for_each_expr(select, [&](const ir::ExprPtr& expr) { text += ir::fingerprint(*expr); });
  }
  return text;
}

Change update_afresh(const StoredView& view, const Changes& changes) {
  Runtime runtime = view.load_inputs(changes);
  const ir::Relation& relation = view.relation();
  const Table fresh = relation.derivation ? derive_view(view.id, relation, runtime) : compute_rows(relation, runtime);
  return view.replace(view.stored[view.id]->all(view.columns(), view.context), fresh, runtime);
}

Change update_cells(const StoredView& view, const Changes& changes) {
  const auto& step = std::get<ir::Cells>(view.relation().derivation->step);
  const Change& terms = changes[step.input];
  Change change;
  if (terms.removed) change.removed = share(view.stored[view.id]->take(numbers_of(*terms.removed), view.columns()));
  if (terms.added) {
    Table cells = type_terms_as(*terms.added, view.relation().schema, step.frozen.value(), view.context);
    cells.name = view.relation().name;
    cells.origins.set_numbers(share(numbers_of(*terms.added)));
    change.added = share(std::move(cells));
  }
  return narrowed(change, view.columns());
}

}  // namespace

Runtime StoredView::load_inputs(const Changes& changes) const {
  std::vector<TablePtr> tables(maintained.program.relations.size());
  for (const auto& [input, read] : reads_of(relation(), maintained.program)) {
    tables[input] = share(after_change(stored[input]->all(read, context), changes[input], read, context));
  }
  return {context, {}, std::move(tables)};
}

Table StoredView::find(const Table& like, Runtime& runtime) const {
  const std::vector<ColumnId>& identity = upkeep().identity;
  if (identity.empty()) return stored[id]->all(columns(), context);
  if (like.rows == 0) return stored[id]->take({}, columns());
  std::vector<ColumnPtr> keys;
  for (const ColumnId column : identity) keys.push_back(like.columns[column]);
  Table found = find_by_keys(*stored[id], upkeep().finder, keys, columns(), context);
  const Buffer<RowId> partners = pair_rows(found, like, identity, runtime);
  Buffer<RowId> places;
  for (RowId row = 0; row < found.rows; ++row) {
    if (partners[row] != no_row) places.push_back(row);
  }
  if (places.size() < found.rows) return rows_at(found, places);
  return found;
}

Change StoredView::replace(const Table& old, const Table& fresh, Runtime& runtime) const {
  return replace_rows(old, fresh, upkeep().identity, stored[id]->next_number(), runtime);
}

}  // namespace views

TablePtr start_view(const MaintainedProgram& /*maintained*/, ir::RelationId view, Engine& engine,
                    const Context& /*context*/) {
  const TablePtr rows = engine.table(view);
  return views::share(Table{.name = rows->name, .rows = rows->rows, .schema = rows->schema, .columns = rows->columns});
}

Change update_view(const MaintainedProgram& maintained, ir::RelationId view, StoredRelations stored,
                   const Changes& changes, const Context& context, const ir::Program* earlier) {
  using namespace views;
  const StoredView subject{maintained, view, stored, context};
  Changes felt(changes.size());
  for (const auto& [input, columns] : reads_of(subject.relation(), maintained.program)) {
    felt[input] = narrowed(changes[input], columns);
  }
  if (earlier != nullptr && fingerprint(earlier->relations[view]) != fingerprint(subject.relation())) {
    return update_afresh(subject, felt);
  }
  if (std::ranges::all_of(felt, &Change::empty)) return {};
  switch (subject.upkeep().method) {
    case Upkeep::Method::answers:
      return update_answers(subject, felt);
    case Upkeep::Method::groups:
      return update_groups(subject, felt);
    case Upkeep::Method::count:
      return update_count(subject, felt);
    case Upkeep::Method::cells:
      return update_cells(subject, felt);
    default:
      return update_afresh(subject, felt);
  }
}

}  // namespace limno
