#pragma once

#include <functional>
#include <map>
#include <vector>

#include "rules/program.h"
#include "table/row.h"

// What the relations that for_maintenance makes look like, for those who keep them up.
namespace limno::views {

// Rows to a bucket. A bucket's least or greatest value is found again by reading it.
constexpr RowId bucket_rows = 256;

// A relation of groups has its keys, then copies of those that could be spoilt, and then these aggregates:
//   - the number of members;
//   - the least row number among them, whose row gives the keys their spellings;
//   - those that were asked for. An average is followed by its count, and an average or a sum of floats by its exact
//   sum.
ColumnId members_column(const ir::Select& groups);

void for_each_expr(const ir::Select& select, const std::function<void(const ir::ExprPtr&)>& visit);

// What a view reads: the columns of each relation, in rising order.
using Reads = std::map<ir::RelationId, std::vector<ColumnId>>;
Reads reads_of(const ir::Relation& view, const ir::Program& program);

}  // namespace limno::views
