#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/wording.h"

// Where the facts of a warehouse come from, as the reports of `exchange` and `reconcile` tell it.
namespace limno {

struct ShownDerivation {
  std::vector<std::string> maps;  // the one that made the fact comes first
  std::vector<RowPlace> rows;     // the first few rows of sources behind it
  bool more_rows = false;
};

// Two values that the sources give to one cell.
struct ShownConflict {
  std::string target;
  std::string map;  // that equates them; empty for the target's key
  ShownCells key;   // for a key's conflict
  ShownCell kept, dropped;
  ShownDerivation kept_from, dropped_from;
};

// orders.csv:2, items.csv:3 and more
std::string source_rows_text(const ShownDerivation& derivation);
// orders.csv:2, items.csv:3 by map load
std::string derivation_text(const ShownDerivation& derivation);
// The cell, and then a line for each value.
Passage conflict_passage(const ShownConflict& conflict);

// As in the `values` of a check: a string, or null.
void write_cell(JsonWriter& out, const ShownCell& cell);
// {column: value, …}
void write_cells(JsonWriter& out, const ShownCells& cells);
// The fields `source_conflicts`, which is `count`, and `conflicts`. `sources` give files their folders back.
void write_conflicts(JsonWriter& out, std::uint64_t count, const std::vector<ShownConflict>& examples,
                     std::span<const SourceReport> sources);

}  // namespace limno
