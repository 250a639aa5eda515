#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lake/evaluate/outcome.h"
#include "report/report.h"

namespace limno {

struct AugmentReport final : Report {
  // A table that the fit on all rows uses.
  struct Join {
    lake::Candidate candidate;
    double importance = 0;             // its share of what that model leans on
    std::size_t splits = 0;            // how many of the splits chose it too
    std::size_t matched = 0;           // rows with a target that found a partner
    std::vector<std::string> columns;  // as -o names them, the most important first
  };

  // A column, or a whole join, that was left out before any model saw it.
  struct LeftOut {
    lake::SetAside::Reason reason = lake::SetAside::Reason::leak;
    std::string table;   // its path within the lake; empty for the base table
    std::string on;      // the lake's key columns, as joined_columns() gives them; empty for a leak
    std::string column;  // empty for a whole join
    std::string why;     // such as "it is a copy, in some form, of the target"
  };

  bool fitted = false;        // only then is the rest known
  std::string table, target;  // the base table's name, and its column
  std::vector<std::string> key;
  std::vector<std::string> classes;  // empty for a regression, whose metric is r2; else it is auc
  std::uint64_t rows = 0, keys = 0;  // that have a target
  std::uint64_t rows_without_target = 0;
  std::uint64_t lake_tables = 0, candidates = 0;
  std::string hint;  // when there are no candidates: why, and what to try

  lake::Recipe recipe;
  std::uint64_t seed = 0;
  lake::Scores base_scores, scores;  // with no join, and with; both are empty after --splits 0
  double base_importance = 0;        // of the base table's own columns
  std::vector<Join> joins;           // the most important first
  std::vector<LeftOut> leaks;        // found in any fit; each column once
  std::vector<LeftOut> set_aside;    // whole joins, by the fit on all rows

  std::vector<lake::Trial> comparison;  // after --compare

  std::vector<lake::StepCost> steps;  // in order: read, retrieve, merge, select, train, predict, compare, write
  double seconds = 0;
  std::string output, pipeline;    // the files that were written, if any
  std::size_t output_columns = 0;  // those that the joins added

  void write_text(TextWriter& out) const override;
  void write_fields(JsonWriter& out) const override;
};

std::string to_html(const AugmentReport& report);

}  // namespace limno
