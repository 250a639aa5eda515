#pragma once

#include <span>
#include <vector>

#include "discover/denial/readings.h"

// Rules between the columns of one row.
namespace limno::discovery::denial {

// result = a + b + …, or a * b
struct Equation {
  ColumnId result = 0;
  std::vector<ColumnId> terms;
  bool product = false;
  double surprise = 0;

  std::vector<ColumnId> columns() const {
    std::vector<ColumnId> all = terms;
    all.push_back(result);
    return all;
  }
};

struct Comparison {
  enum class Sign : std::uint8_t { at_most, equal, different };

  ColumnId left = 0, right = 0;
  Sign sign = Sign::at_most;
  double surprise = 0;
};

// Sums and products of two columns, and sums of a run of adjacent ones.
std::vector<Equation> find_equations(Search& search, std::span<const ColumnId> quantities);
Candidate describe(const MinedTable& table, const Equation& equation);

// `<=` and `=` between quantities, and `!=` between texts.
std::vector<Comparison> find_comparisons(Search& search, std::span<const ColumnId> quantities);
// Drops those that follow from a chain of the others and of sums.
void drop_implied(std::vector<Comparison>& comparisons, std::span<const Equation> equations, const Search& search);
Candidate describe(const MinedTable& table, const Comparison& comparison);

}  // namespace limno::discovery::denial
