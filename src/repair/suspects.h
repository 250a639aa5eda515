#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/engine.h"

// From violations to the cells and triples that are to blame for them.
namespace limno::blame {

// The column of a triple, and of a row that a violation holds without reading any of its cells.
constexpr ColumnId whole_row = std::numeric_limits<ColumnId>::max();

// A node of the violation hypergraph. The relation is always a source.
struct Cell {
  ir::RelationId relation = 0;
  RowId row = 0;  // a place in the table; users see origins.number(row) + 1
  ColumnId column = whole_row;

  auto operator<=>(const Cell&) const = default;
};

enum class Ranking : std::uint8_t { likelihood, count };

struct Options {
  Ranking ranking = Ranking::likelihood;  // it changes the order and `score`, and nothing else
  std::size_t top = SIZE_MAX;
  bool only_likely = false;
  bool reasons = true;     // else `reason` stays empty
  std::vector<Cell> kept;  // known to be right, so never blamed, listed or counted; in any order
};

struct Suspect {
  Cell cell;
  Count violations = 0;              // that it is in, a pair and its mirror image being one; 0 for a gap or a misfit
  std::vector<std::uint32_t> rules;  // places in Program::rules, rising
  double score = 0;                  // how likely it is to be wrong, from 0 to 1; under Ranking::count, `violations`
  bool likely = false;

  // A cell's new spelling, or a triple's new object as a term (table/term.h). Those of likely suspects agree with each
  // other, and are the ones to apply.
  std::optional<std::string> suggestion;
  bool remove = false;  // a triple with no better object, which should go
  std::string reason;
};

struct Suspects {
  std::vector<Suspect> ranked;          // the first `top`; likely ones lead unless the ranking is by count
  std::uint64_t total = 0, likely = 0;  // whatever `top` and `only_likely` are
};

// `detections` is as program.rules, with null for a rule to leave out. They need no examples. Every column that was
// read is searched for misfits and may lend evidence, so read them all. The result does not depend on the number of
// threads.
Suspects find_suspects(const ir::Program& program, Engine& engine, std::span<const Detection* const> detections,
                       const Options& options, const Context& context);

}  // namespace limno::blame
