#pragma once

#include <span>

#include "cluster/pieces/shape.h"
#include "cluster/plan/expr_wire.h"
#include "cluster/task.h"

// Answers a subquery in parts. Its atoms are joined to its one outer atom, if it has one, like those of any query. Each
// block gives a partial result for each of its outer rows, and those are merged where the row's id says.
namespace limno::cluster::planning {

struct Errand {
  ir::ExprPtr subquery;
  std::optional<ir::Atom> outer;  // it is the last atom of the join
};
void wire_fields(auto& wire, WireOf<Errand> auto& errand) { wire(errand.subquery, errand.outer); }

// Whether the result over some answers follows from those over any parts of them. If not, they must stay in one block,
// or for `count distinct`, those with one value must.
bool merges_freely(const ir::Expr& subquery);

// The type of the merged result. For `exists` that is a count, which is above 0 where it holds.
Type merged_type(const ir::Expr& subquery);

// The result for each of these rising ids; a subquery with no outer atom has the one id 0.
Column merge_partials(const ir::Expr& subquery, std::span<const std::string_view> records,
                      std::span<const GlobalId> ids, const Context& context);

// Over a Stage of the joins. Arguments: its plan, the errands, those of them to run, and the number of partitions.
// A record's key is `partition + partitions * (relations + errand)`.
void partials_task(Task& task);

// Over pieces: sends rows to where their results are merged. Arguments: shapes, whether to keep origins, partitions.
void home_task(Task& task);

// Over the shuffled records of those two: gives pieces with a column added for each errand of their relation.
// Arguments: shapes, errands, partitions.
void attach_task(Task& task);

}  // namespace limno::cluster::planning
