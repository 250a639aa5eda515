#pragma once

#include <string>

#include "engine/delta/stored.h"
#include "rules/program.h"

namespace limno {

// How the rows of a run are to be found. Expressions read variable 0, and hold no subquery.
struct IndexSpec {
  ir::RelationId relation = 0;
  ir::Exprs keys;                 // found by equality; a null is a value here, and so is a misfit
  ir::Exprs ordered;              // found by order or `!=`: sorted by the first within a key, bounded for the others
  std::vector<ColumnId> covered;  // columns that can be read from the index itself

  // A short word that is the same in every run and release for specs of one relation with the same keys, in any order,
  // and operands. What is covered has no part in it: an index knows what it holds, and the rest is read from its run.
  std::string name() const;
};

IndexSpec index_on_columns(ir::RelationId relation, const Schema& schema, std::span<const ColumnId> columns);

// Adds `spec` unless one there has its name, which then covers the columns of both.
void add_index(std::vector<IndexSpec>& specs, IndexSpec spec);

// What to give find_by_keys so that it needs no index of its own: `wanted`, with the ordered operands of the first of
// `specs` that has the same keys in any order, if there is one.
IndexSpec serving_index(std::span<const IndexSpec> specs, IndexSpec wanted);

// `rows` has all the columns.
Buffer<std::byte> build_index(const IndexSpec& spec, const TablePtr& rows, const Context& context);

// The live rows whose keys equal those of any item, and perhaps a few more, with rising numbers, origins and lineage.
// `keys` has a column of items for each of the spec's keys; with no keys, every row is found.
Table find_by_keys(const StoredRelation& relation, const IndexSpec& spec, std::span<const ColumnPtr> keys,
                   std::span<const ColumnId> columns, const Context& context);

// The same with only cells and rising numbers, which are read from the index where it covers them.
Table find_cells_by_keys(const StoredRelation& relation, const IndexSpec& spec, std::span<const ColumnPtr> keys,
                         const Schema& schema, std::span<const ColumnId> columns, const Context& context);

}  // namespace limno
