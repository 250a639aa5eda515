#pragma once

#include "engine/delta/view_delta.h"
#include "engine/delta/views/layout.h"
#include "engine/delta/views/rows.h"

namespace limno::views {

// One view of a maintained program, and what is stored.
struct StoredView {
  const MaintainedProgram& maintained;
  ir::RelationId id;
  StoredRelations stored;
  const Context& context;

  const ir::Relation& relation() const { return maintained.program.relations[id]; }
  const Upkeep& upkeep() const { return maintained.upkeep[id]; }
  std::vector<ColumnId> columns() const { return first_columns(relation().schema.size()); }
  Runtime runtime() const { return {context, {}, std::vector<TablePtr>(maintained.program.relations.size())}; }

  // All the rows of what the view reads, as `changes` leave them.
  Runtime load_inputs(const Changes& changes) const;

  // The stored rows with the identity of some row of `like`, and no others.
  Table find(const Table& like, Runtime& runtime) const;
  Change replace(const Table& old, const Table& fresh, Runtime& runtime) const;
};

// For each method of upkeep. Something that the view reads has changed.
Change update_answers(const StoredView& view, const Changes& changes);
Change update_count(const StoredView& view, const Changes& changes);
Change update_groups(const StoredView& view, const Changes& changes);

// The stored rows of its input that are in these rows of a relation of groups, and perhaps some others.
Table stored_members(const StoredView& view, const Table& groups, std::span<const ColumnId> columns);

}  // namespace limno::views
