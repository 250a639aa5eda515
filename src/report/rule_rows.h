#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/lineage.h"
#include "report/check_report.h"
#include "table/prefixes.h"
#include "table/table.h"

namespace limno {

// The rows that one variable of a rule ranges over, and the columns to show of them.
struct VariableRows {
  std::string name;
  ir::RelationId relation = 0;
  TablePtr table;
  std::vector<ColumnId> key;                      // the source's; may be empty
  std::vector<ColumnId> compared;                 // those that the rule reads
  std::vector<ColumnId> reread;                   // those of text that it reads as numbers, dates or times
  std::vector<ColumnId> shown;                    // the key, then the others that the rule reads
  bool from_tables = false, from_graphs = false;  // the kinds of source that its rows are, or are made from
};

// Turns a rule's row numbers into what people and programs are shown. Any thread may call it.
class RuleRows {
 public:
  // `tables` and `keys` are as the program's relations. `tables` holds those of the rule's atoms, and all that those
  // are made from. `prefixes` come before those of the graphs.
  RuleRows(const ir::Program& program, const ir::Rule& rule, std::vector<TablePtr> tables,
           std::span<const std::vector<ColumnId>> keys, std::span<const Prefix> prefixes = {});

  const ir::Rule& rule() const { return *rule_; }
  // As the atoms of the premise.
  const std::vector<VariableRows>& variables() const { return variables_; }
  const Table& table(ir::RelationId relation) const { return *tables_[relation]; }

  RowPlace place(RowRef row) const;
  ShownCells cells(std::size_t variable, RowId row, std::span<const ColumnId> columns) const;
  ShownRow show(std::size_t variable, RowId row) const;

  // For one thread, and for as long as this lives.
  LineageTracer tracer() const { return LineageTracer(tables_); }

  // {"a": {"source": …, "file": …, "row": …, "line": …, "values": {…}}, …} for a row of each variable.
  void append_match(std::string& out, std::span<const RowId> rows, LineageTracer& tracer) const;
  void append_values(std::string& out, std::size_t variable, RowId row) const;
  // [{"subject": …, "predicate": …, "object": …, "source": …}, …] for a variable that is `from_graphs`.
  // True if there are too many, so that only the first are listed.
  bool append_triples(std::string& out, std::size_t variable, RowId row, LineageTracer& tracer) const;

 private:
  void append_place(std::string& out, RowRef row) const;
  bool append_table_rows(std::string& out, std::size_t variable, RowId row, LineageTracer& tracer) const;
  ShownTriple show_triple(RowRef row) const;

  const ir::Rule* rule_;
  std::vector<TablePtr> tables_;
  std::vector<VariableRows> variables_;
  Prefixes prefixes_;
};

// These, and then those that the graphs declare.
Prefixes all_prefixes(std::span<const Prefix> first, std::span<const TablePtr> tables);

ShownCell show_cell(std::string name, const Column& column, RowId row);

}  // namespace limno
