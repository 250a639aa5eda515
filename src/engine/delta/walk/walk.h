#pragma once

#include "engine/delta/walk/row_finder.h"

// Two passes over a route. Neither joins anything: each hop is a semi-join, so the work is near the rows that are met.
namespace limno::probing {

// For each atom of the query, the unchanged rows that are tied, through any subqueries between, to a changed row.
std::vector<Parts> find_touched(const Route& route, RowFinder& finder);

// For each node, the rows that can be in an answer with one of `seeds`, or that a subquery of such an answer needs.
// The seeds are as the query's atoms, and include their changed rows.
std::vector<Parts> find_needed(const Route& route, const std::vector<Parts>& seeds, RowFinder& finder);

}  // namespace limno::probing
