#pragma once

#include <vector>

#include "engine/delta/stored.h"
#include "rules/program.h"

namespace limno {

// Some stored rows in the form that reports take: with all columns and origins, with the rows that they were made from,
// and with lineage that holds places in these tables.
class TracedRows {
 public:
  // As the program's relations; each list is in any order, and may have repeats.
  using Numbers = std::vector<Buffer<RowId>>;
  // The lineage of rows that are only `consulted` is not followed.
  TracedRows(Numbers shown, const Numbers& consulted, const ir::Program& program, StoredRelations stored);

  // As the program's relations; null for one that is not stored.
  const std::vector<TablePtr>& tables() const { return tables_; }
  // no_row if it is not there.
  RowId place(ir::RelationId relation, RowId number) const;

 private:
  Numbers numbers_;
  std::vector<TablePtr> tables_;
};

}  // namespace limno
