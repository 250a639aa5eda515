#pragma once

#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "exchange/search/term_index.h"
#include "rules/program.h"

namespace limno::warehouse {

// Both values are of one type. A percentage is of `expected`. Nulls and misfits are near nothing.
bool within_tolerance(const Value& expected, const Value& actual, const ir::Tolerance& tolerance);

// Finds the rows whose value in a column may be within its tolerance of another, by sorting. For one thread.
class NearRows {
 public:
  NearRows(const Instance& real, const ir::Mapping& mapping, const Constants& constants, const Context& context)
      : real_(real), mapping_(mapping), constants_(constants), context_(context) {}

  // Of the rows that fit the pattern. Those that are equal to `expected` or within tolerance of it are among them.
  std::span<const RowId> find(ir::TargetId target, std::span<const Term> pattern, ColumnId column, Term expected);

 private:
  struct Sorted {
    Buffer<double> places;  // ascending
    Buffer<RowId> rows;
  };
  struct Index {
    TermIndex alike;
    std::unordered_map<RowId, Sorted> groups;  // by their first rows, once they have been asked for
  };

  const Instance& real_;
  const ir::Mapping& mapping_;
  const Constants& constants_;
  const Context& context_;
  // By the target, the tolerant column, and the columns that patterns bind.
  std::map<std::tuple<ir::TargetId, ColumnId, std::vector<ColumnId>>, Index> indexes_;
};

}  // namespace limno::warehouse
