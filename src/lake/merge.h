#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

// The keys that both sides have, numbered in the order of the lake's rows.
struct Partners {
  Buffer<RowId> group_of_base_row, group_of_lake_row;  // no_row for a row with no partner
  Buffer<RowId> first_lake_rows;                       // by group
};

// Throws Error if the table lacks a column of the join.
Partners find_partners(std::span<const ColumnPtr> key, const Table& table, const Join& join, const Context& context);

// What this way of aggregating brings from the table. Where no key repeats, that is each column as it is.
std::vector<Brought> summaries_of(const Table& table, const Join& join, Aggregation aggregation);

// A left join that aggregates first. What a base row gets depends on its own key and on no other base row.
// A row with no partner gets nulls, and 0 `rows`. Throws Error if the table lacks a column.
Merged merge(std::span<const ColumnPtr> key, const Table& table, const Join& join, std::vector<Brought> brought,
             const Context& context);

std::string_view summary_name(Summary summary);
std::optional<Summary> summary_named(std::string_view name);

// "awards.year_mean", before it is made unique.
std::string name_of(const Join& join, const Brought& brought);

}  // namespace limno::lake
