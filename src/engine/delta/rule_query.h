#pragma once

#include <functional>
#include <map>
#include <vector>

#include "engine/delta/neighbourhood.h"

// What a rule asks of stored data, and the forms of it that run on small tables.
namespace limno::upkeep {

// For each relation that is named, the cells that are read of it, perhaps with repeats.
using Reads = std::map<ir::RelationId, ir::Exprs>;

// Adds the cells within the parts of the query that `is_wanted`; by default, all.
void add_reads(const WatchedQuery& query, Reads& reads, const std::function<bool(const ir::Expr&)>& is_wanted = {});
Reads reads_of(const WatchedQuery& query);
// Rising, and each once.
std::vector<ColumnId> columns_of(const ir::Exprs& cells);
// A table with the columns of these cells and no rows. Exact ones have these bounds.
TablePtr no_rows(const ir::Relation& relation, const ir::Exprs& cells, Int128 bound = 0);

bool has_subquery(const ir::Expr& expr);
bool has_subquery(const WatchedQuery& query);

WatchedQuery violations_query(const ir::Rule& rule);
// Reads all that either rule does.
WatchedQuery violations_query(const ir::Rule& before, const ir::Rule& after);
// The rows of one relation that a percentage is of.
WatchedQuery eligibility_query(const ir::Rule& rule, ir::RelationId relation);
// Finds the rows of a key group, for a rule with a dependency.
IndexSpec key_group_index(const ir::Rule& rule, const ir::Program& program);

// Whether the state of one is the state of the other, on any data.
bool count_alike(const ir::Rule& a, const ir::Rule& b);

// The rule with variables that no bound rule has, and with each relation's id raised by `relations`.
ir::Rule set_apart(const ir::Rule& rule, ir::RelationId relations);
// `expr`, which is of `from`, with the variables of `to`'s atoms.
ir::ExprPtr move_to_atoms(const ir::ExprPtr& expr, const ir::Rule& from, const ir::Rule& to);

// The engine orders rows by their places, which in a neighbourhood mean nothing.
ir::Rule order_rows_by_number(const ir::Rule& rule);

Buffer<RowId> numbers_of(const Table& table);
void sort_without_repeats(Buffer<RowId>& numbers);

}  // namespace limno::upkeep
