#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lake/keys.h"
#include "table/table.h"

namespace limno::lake {

enum class Aggregation : std::uint8_t { first, mean, dfs };

// Stored in pipelines by name.
enum class Summary : std::uint8_t { rows, first, mean, mode, count, distinct, min, max, sum, median, deviation };

struct Join {
  std::string table;                 // its path within the lake
  std::vector<std::string> columns;  // as Candidate::columns
  KeyForm form = KeyForm::normal;
  bool fuzzy = false;
};

// One column that a join brings.
struct Brought {
  std::string column;  // of the lake table; empty for `rows`
  Summary summary = Summary::first;
};

struct Merged {
  std::vector<Brought> brought;
  std::vector<ColumnPtr> columns;  // as `brought`, each with a cell for each base row, in order
  Buffer<std::uint8_t> matched;    // for each base row
};

// What this way of aggregating brings from the table.
std::vector<Brought> summaries_of(const Table& table, const Join& join, Aggregation aggregation);

// A left join that aggregates first. What a base row gets depends on its own key and on no other base row.
// Throws Error if the table lacks a column.
Merged merge(std::span<const ColumnPtr> key, const Table& table, const Join& join, std::vector<Brought> brought,
             const Context& context);

// "awards.year_mean", before it is made unique.
std::string name_of(const Join& join, const Brought& brought);

}  // namespace limno::lake
