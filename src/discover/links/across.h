#pragma once

#include <string>
#include <vector>

#include "discover/links/link.h"

// Rules over the rows that a foreign key joins. Each must hold far better than it does between strangers.
namespace limno::discovery::links {

// Keeps the work on two wide tables in bounds.
constexpr std::size_t most_columns_across = 48;
constexpr double fewest_pairs = 20;

// c.order_id = p.id
std::string join_text(const Link& link);

// The columns that are not in `except` and have more than one value.
std::vector<ColumnId> varying_columns(const MinedTable& table, std::span<const ColumnId> except);

// A number, date or time, on a scale that keeps order and sums. NaN for a cell with no value.
double magnitude(const Column& column, RowId row);

// A child's column equals its parent's, or is bounded by it.
void mine_comparisons(const Link& link, Mining& mining, Candidates& rules);

// A parent's column is the number of its children, or a sum over them.
void mine_totals(const Link& link, Mining& mining, Candidates& rules);

}  // namespace limno::discovery::links
