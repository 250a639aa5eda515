#pragma once

#include "repair/findings.h"

namespace limno::blame {

// The first steps of a greedy cover, taken on counts alone, for a clause with too many violations to list.
struct Peeling {
  struct HeavyRow {
    RowRef row;
    double violations = 0;
  };
  std::vector<HeavyRow> heavy;  // rows in far more violations than their partners
  Inputs rest;                  // the rows of the violations that remain
  bool listable = false;        // else those are too many, and no row stands out among them
};

// Takes out heavy rows until at most about `most_listed` violations remain.
Peeling peel_heavy_rows(Scene& scene, const Clause& clause, const Findings& findings, std::size_t most_listed);

}  // namespace limno::blame
