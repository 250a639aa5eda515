#pragma once

#include <vector>

#include "exchange/compare.h"
#include "report/check_report.h"

namespace limno {

// The real targets as terms, with their scopes. `tables` is as the relations of `program`, which is the file's own.
warehouse::Warehouse encode_warehouse(const ir::Mapping& mapping, const ir::Program& program,
                                      const std::vector<TablePtr>& tables, warehouse::Constants& constants,
                                      const Context& context);

// A comparison with all that it is about, which turns its findings into what people and programs are shown.
// Any thread may read it.
struct ComparedWarehouse {
  const ir::Mapping& mapping;
  const warehouse::Constants& constants;
  const warehouse::Instance& core;
  const std::vector<TablePtr>& tables;
  const warehouse::Warehouse& real;
  const warehouse::Comparison& comparison;

  const Schema& schema(ir::TargetId target) const;
  const Table& real_table(ir::TargetId target) const { return *tables[mapping.targets[target].relation]; }
  // A cell of the core, with an unknown replaced by its value in the warehouse if it has one.
  warehouse::Term expected(ir::TargetId target, RowId fact, ColumnId column) const;
  ShownCell show_term(ir::TargetId target, ColumnId column, warehouse::Term term) const;
  // As its file spells it.
  ShownCell show_real(ir::TargetId target, RowId row, ColumnId column) const;
};

}  // namespace limno
