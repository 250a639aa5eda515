#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "exchange/instance.h"

namespace limno::warehouse {

// All but the last are said of a fact of the core; `unexpected` is said of a real row.
enum class Verdict : std::uint8_t {
  matched,
  mismatched,
  missing,
  duplicate,
  conflict,
  blocked,
  broken_link,
  undecided,
  unexpected,
};

// The real tables. A row of one keeps its place, so that its table can name its file and line.
struct Warehouse {
  Instance instance;                           // it has no unknowns
  std::vector<Buffer<std::uint8_t>> in_scope;  // for each row of each target; empty where all are
};

// For a conflict, `expected` is the value that most referring rows give. For an id or a link that is null
// (mismatched), or an id that another row has too (duplicate), it is the fact's unknown.
struct Difference {
  ColumnId column = 0;
  Term expected = null_term, actual = null_term;
};

// One for each fact that is not matched, and for each unexpected row.
struct Finding {
  Verdict verdict = Verdict::missing;
  ir::TargetId target = 0;
  RowId fact = no_row;  // none for `unexpected`
  // Of the real target: the partner, the duplicates, or the unexpected row. The partner of a conflict or of a repeated
  // id is followed by a row that it clashes with. A broken link has the row that it matches alone, if one is spare.
  std::vector<RowId> rows;
  std::vector<Difference> differences;
  std::optional<std::size_t> cause;  // the finding at the root of this one, which has no cause itself
  std::optional<std::size_t> moved;  // a missing fact and the unexpected row that it seems to have become, both ways
  std::optional<RowId> original;     // for an unexpected row, a valid one that the maps cannot tell it from
};

enum class RowStanding : std::uint8_t { valid, implicated, unexpected, out_of_scope };

struct TargetComparison {
  Buffer<Verdict> verdicts;       // for each fact
  Buffer<RowId> partners;         // for each fact; no_row where it has none
  Buffer<RowStanding> standings;  // for each real row; `valid` is the partner of a matched fact
};

struct Comparison {
  std::vector<TargetComparison> targets;
  std::vector<Finding> findings;  // by target; its facts in order, then its unexpected rows
  Buffer<Term> bindings;          // for each unknown, its value in the warehouse, or itself where it found none
  // Whether the core maps into the warehouse by a homomorphism, within the tolerances. That can be so in spite of
  // duplicates and unexpected rows. An unknown has one exact value, and a null only if it links nothing. Unset if a
  // budget ran out.
  std::optional<bool> embeds;
};

Comparison compare(const Instance& core, const Warehouse& warehouse, const ir::Mapping& mapping,
                   const Constants& constants, std::uint64_t budget, const Context& context);

}  // namespace limno::warehouse
