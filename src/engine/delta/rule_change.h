#pragma once

#include <set>
#include <utility>

#include "engine/delta/rule_query.h"

namespace limno::upkeep {

// A transaction as one query sees it.
struct SeenChanges {
  // Only of the relations that it reads, and without the rows that were changed in other columns alone.
  Changes changes;
  // The columns in which a row that was changed in place may differ from what it was.
  std::set<std::pair<ir::RelationId, ColumnId>> edited;

  bool empty() const;
};

SeenChanges changes_seen_by(const WatchedQuery& query, const Changes& changes);

// As `gather`, but a query on one row at a time needs no stored data.
Neighbourhood neighbourhood_of(const WatchedQuery& query, const ir::Program& program, StoredRelations stored,
                               const Changes& changes, const Context& context);

// One version's tables, as the program's relations.
std::vector<TablePtr> tables_of(const Neighbourhood& neighbourhood, TablePtr Vicinity::* version);

// The rising places in one version's table of the rows that are changed, or touched as this atom.
Buffer<RowId> dirty_rows(const Neighbourhood& neighbourhood, std::size_t atom, ir::RelationId relation,
                         TablePtr Vicinity::* version);

// The places in both tables of each row number that both have. Their numbers rise from `first` on.
struct PairedRows {
  Buffer<RowId> before, after;
};
PairedRows pair_rows(const Table& before, const Table& after, std::size_t first);

}  // namespace limno::upkeep
