#pragma once

#include <vector>

#include "engine/delta/stored.h"
#include "rules/program.h"

namespace limno {

// Some stored rows in the form that reports take: with all columns and origins, with the rows that they were made from,
// and with lineage that holds places in these tables.
class TracedRows {
 public:
  // `numbers` is as the program's relations; each list is in any order, and may have repeats.
  TracedRows(std::vector<Buffer<RowId>> numbers, const ir::Program& program, StoredRelations stored);

  // As the program's relations; null for one that is not stored.
  const std::vector<TablePtr>& tables() const { return tables_; }
  RowId place(ir::RelationId relation, RowId number) const;

 private:
  std::vector<Buffer<RowId>> numbers_;
  std::vector<TablePtr> tables_;
};

}  // namespace limno
