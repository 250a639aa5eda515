#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rules/program.h"

namespace limno::cluster {

// A query to spread. Its answers are those of `from` that meet all the conditions of any one alternative (with no
// alternatives, all of them).
struct Query {
  std::string name;  // for notes and refusals: "rule 'zip_city'"
  SourceRange where;
  ir::Query from;
  std::vector<ir::Exprs> alternatives;
  // What else is evaluated on answers, subqueries included. Only the columns that the query names are shipped, so a
  // cell that is merely shown belongs here too.
  ir::Exprs outputs;
  // Answers that agree on these, nulls too, lie in one block, however many they are. With an empty list, all do.
  std::optional<ir::Exprs> together;
};

// Choices that change where answers are found and never what they are, but for the refusal at `most_copied_rows`.
struct PlanOptions {
  bool split_heavy_blocks = true;
  bool single_shuffle = true;  // else each query has its own
  bool origins = true;         // rows keep their lines, and those of views the source rows behind them
  std::size_t partitions = 0;  // by default, one for each worker

  // A table that a subquery or `tfidf` needs whole is small, and simply copied to each partition, up to the first of
  // these. Past that it is avoided where it can be, and otherwise noted. Past the second it is refused.
  std::uint64_t freely_copied_rows = 100'000;
  std::uint64_t most_copied_rows = 50'000'000;

  // Nanoseconds. Cutting a cheaper block would save less than merging its results takes.
  double least_block_cost = 2e7;
  // For tests, which reach every kind of plan on tiny tables: blocks that cost more nanoseconds than this are split,
  // whether that pays or not.
  std::optional<double> block_cost;
};

}  // namespace limno::cluster
