#include "engine/delta/rule_change.h"

#include <algorithm>
#include <bit>

namespace limno::upkeep {
namespace {

bool is_on_one_row(const WatchedQuery& query) { return query.from.atoms.size() == 1 && !has_subquery(query); }

// Sets the mark of each pair whose cells differ in value or in spelling, and returns whether there is one.
bool mark_differences(const Column& before, const Column& after, const PairedRows& pairs, Buffer<std::uint8_t>& marks) {
  bool any = false;
  const auto mark = [&](auto differ) {
    for (std::size_t i = 0; i < marks.size(); ++i) {
      const RowId was = pairs.before[i], is = pairs.after[i];
      if (before.state(was) == after.state(is) && !differ(was, is)) continue;
      marks[i] = 1;
      any = true;
    }
  };
  if (before.type.kind == Kind::text) {
    const auto text = [](const Column& column, RowId row) {
      return (*column.dictionary)[static_cast<std::size_t>(column.ints[row])];
    };
    mark(
        [&](RowId was, RowId is) { return before.state(was) == State::value && text(before, was) != text(after, is); });
  } else if (is_exact(before.type.kind)) {
    mark([&](RowId was, RowId is) { return before.state(was) == State::value && before.ints[was] != after.ints[is]; });
  } else {
    const auto bits = [](const Column& column, RowId row) { return std::bit_cast<std::uint64_t>(column.reals[row]); };
    mark([&](RowId was, RowId is) { return bits(before, was) != bits(after, is); });
  }
  const auto is_canonical = [](const Column& column) { return column.spelling_codes.empty() && column.places.empty(); };
  if (!is_canonical(before) || !is_canonical(after) || before.style != after.style)
    mark([&](RowId was, RowId is) { return before.spelling(was) != after.spelling(is); });
  return any;
}

// Without the rows of the pairs that have no mark.
TablePtr without_unmarked(const Table& table, const Buffer<RowId>& paired, const Buffer<std::uint8_t>& marks,
                          std::span<const ColumnId> columns) {
  Buffer<RowId> rows, numbers;
  for (RowId row = 0, pair = 0; row < table.rows; ++row) {
    if (pair < paired.size() && paired[pair] == row && marks[pair++] == 0) continue;
    rows.push_back(row);
    numbers.push_back(table.origins.number(row));
  }
  if (rows.empty()) return nullptr;
  Table kept{.name = table.name, .rows = rows.size(), .schema = table.schema};
  kept.columns.resize(table.columns.size());
  for (const ColumnId id : columns) kept.columns[id] = share(table.columns[id]->take(rows));
  kept.origins.set_numbers(share(std::move(numbers)));
  return std::make_shared<const Table>(std::move(kept));
}

}  // namespace

bool SeenChanges::empty() const { return std::ranges::all_of(changes, &Change::empty); }

SeenChanges changes_seen_by(const WatchedQuery& query, const Changes& changes) {
  SeenChanges seen{.changes = Changes(changes.size())};
  for (const auto& [relation, cells] : reads_of(query)) {
    Change& change = seen.changes[relation] = changes[relation];
    if (!change.removed || !change.added) continue;
    const std::vector<ColumnId> columns = columns_of(cells);
    // Testing both versions of a row costs no more than comparing them.
    if (is_on_one_row(query)) {
      for (const ColumnId id : columns) seen.edited.emplace(relation, id);
      continue;
    }
    const PairedRows pairs = pair_rows(*change.removed, *change.added, 0);
    auto marks = Buffer<std::uint8_t>::zeroed(pairs.before.size());
    for (const ColumnId id : columns) {
      if (mark_differences(*change.removed->columns[id], *change.added->columns[id], pairs, marks))
        seen.edited.emplace(relation, id);
    }
    if (std::ranges::count(marks, 0) == 0) continue;
    change = {without_unmarked(*change.removed, pairs.before, marks, columns),
              without_unmarked(*change.added, pairs.after, marks, columns)};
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
