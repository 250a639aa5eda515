#include "engine/delta/rule_change.h"

#include <algorithm>

#include "engine/delta/views/rows.h"

namespace limno::upkeep {
namespace {

bool is_on_one_row(const WatchedQuery& query) { return query.from.atoms.size() == 1 && !has_subquery(query); }

bool is_edited(const Change& change, const PairedRows& pairs, ColumnId column) {
  const Column &before = *change.removed->columns[column], &after = *change.added->columns[column];
  for (std::size_t i = 0; i < pairs.before.size(); ++i) {
    if (!views::is_same_cell(before, pairs.before[i], after, pairs.after[i])) return true;
  }
  return false;
}

}  // namespace

bool SeenChanges::empty() const { return std::ranges::all_of(changes, &Change::empty); }

SeenChanges changes_seen_by(const WatchedQuery& query, const Changes& changes) {
  SeenChanges seen{.changes = Changes(changes.size())};
  for (const auto& [relation, cells] : reads_of(query)) {
    const Change& change = seen.changes[relation] = changes[relation];
    if (!change.removed || !change.added) continue;
    const PairedRows pairs = pair_rows(*change.removed, *change.added, 0);
    if (pairs.before.empty()) continue;
    std::vector<ColumnId> edited = columns_of(cells);
    // Testing both versions of a row costs no more than comparing them.
    if (!is_on_one_row(query)) {
      std::erase_if(edited, [&](ColumnId id) { return !is_edited(change, pairs, id); });
      seen.changes[relation] = views::narrowed(changes[relation], edited);
    }
    for (const ColumnId id : edited) seen.edited.emplace(relation, id);
  }
  return seen;
}

Neighbourhood neighbourhood_of(const WatchedQuery& query, const ir::Program& program, StoredRelations stored,
                               const Changes& changes, const Context& context) {
  if (!is_on_one_row(query)) return gather(query, program, stored, changes, context);
  const ir::RelationId relation = query.from.atoms[0].relation;
  const auto or_none = [&](const TablePtr& table) {
    return table ? table : no_rows(program.relations[relation], reads_of(query).at(relation));
  };
  Neighbourhood neighbourhood{.relations = std::vector<Vicinity>(program.relations.size())};
  neighbourhood.relations[relation] = {or_none(changes[relation].removed), or_none(changes[relation].added)};
  neighbourhood.touched.emplace_back();
  return neighbourhood;
}

std::vector<TablePtr> tables_of(const Neighbourhood& neighbourhood, TablePtr Vicinity::* version) {
  std::vector<TablePtr> tables;
  for (const Vicinity& vicinity : neighbourhood.relations) tables.push_back(vicinity.*version);
  return tables;
}

Buffer<RowId> dirty_rows(const Neighbourhood& neighbourhood, std::size_t atom, ir::RelationId relation,
                         TablePtr Vicinity::* version) {
  const Vicinity& vicinity = neighbourhood.relations[relation];
  auto rows = Buffer<RowId>::copy_of(neighbourhood.touched[atom]);
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  for (auto row = static_cast<RowId>(vicinity.unchanged); row < (vicinity.*version)->rows; ++row) rows.push_back(row);
  return rows;
}

PairedRows pair_rows(const Table& before, const Table& after, std::size_t first) {
  PairedRows pairs;
  for (auto was = static_cast<RowId>(first), is = was; was < before.rows && is < after.rows;) {
    const RowId old_number = before.origins.number(was), new_number = after.origins.number(is);
    if (old_number == new_number) {
      pairs.before.push_back(was);
      pairs.after.push_back(is);
    }
    was += old_number <= new_number ? 1 : 0;
    is += new_number <= old_number ? 1 : 0;
  }
  return pairs;
}

}  // namespace limno::upkeep
