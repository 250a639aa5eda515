#pragma once

#include <span>
#include <vector>

#include "engine/delta/view_delta.h"

namespace limno {

// Some stored rows and all that they are made from, as small tables for a report.
class ShownRows {
 public:
  // All arguments must outlive it.
  ShownRows(const MaintainedProgram& maintained, StoredRelations stored, const Context& context);

  void want(ir::RelationId relation, std::span<const RowId> numbers);

  // A table for each relation, with the rows that were wanted of it. Their lineage leads into more tables after those.
  // Sources and the relations of `atoms` have their columns even with no row.
  std::vector<TablePtr> fetch(std::span<const ir::Atom> atoms);

  // Of a wanted row in its table, once that is fetched.
  RowId place(ir::RelationId relation, RowId number) const;

 private:
  Table load(ir::RelationId slot);

  const MaintainedProgram& maintained_;
  StoredRelations stored_;
  const Context& context_;
  ir::RelationId relations_;
  std::vector<Buffer<RowId>> numbers_;  // as the tables
};

}  // namespace limno
