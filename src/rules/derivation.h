#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "rules/program.h"

// The views that no select can express. An outer join is not among them: it is the union of a join and an anti-join.
namespace limno::ir {

// Rows that are written out, as in VALUES. They have no lineage.
struct Constants {
  std::vector<std::vector<Value>> rows;
};

// The distinct pairs that a path of one or more edges leads between. `edges` and the result have the same columns:
// from, to, and any number of others, which are the same all along a path. A pair's lineage is the edges of a shortest
// path.
struct Closure {
  RelationId edges = 0;
  // With one, only the paths that begin (or end) at a value in its first column, so that nothing else is walked.
  std::optional<RelationId> starts, ends;
};

// The rows of `input` in SPARQL's order of terms, ties in their own order, from `offset` on and at most `limit`.
// It has the columns in `kept`. With `distinct`, later repeats of those are dropped before rows are counted.
struct Slice {
  struct Key {
    ColumnId column = 0;
    bool descending = false;
  };
  RelationId input = 0;
  std::vector<Key> order;
  std::vector<ColumnId> kept;
  bool distinct = false;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit;
  std::vector<ColumnId> partition;  // `distinct`, `offset` and `limit` hold apart for each combination of these
  bool traced = true;               // else the rows have no lineage
  bool spells_ties = false;         // ties go in the order of their kept terms' spellings
};

// The rows of `input`, with each term as a rule sees it: an IRI as its text, and literals typed from their values as a
// column of a CSV file is. So the schema is known only once the view has been computed.
struct Cells {
  // How a column writes its numbers and dates.
  struct Notation {
    bool decimal_comma = false, month_first = false;
  };
  RelationId input = 0;
  // With these, the view's schema holds whatever the values are, and one that does not fit it is a misfit.
  std::optional<std::vector<Notation>> frozen;
};

// One graph with the statements of several, each once. Its lineage is those rows. The blank nodes of sources with
// different names have different labels, so they stay apart.
struct GraphUnion {
  std::vector<RelationId> graphs;
};

struct Derivation {
  std::variant<Constants, Closure, Slice, Cells, GraphUnion> step;
};

// The relations whose rows go into those of `relation`, perhaps with repeats. What it only consults, such as the atoms
// of a subquery, is not among them.
std::vector<RelationId> ingredients_of(const Relation& relation);

// Makes the rows that each LIMIT and OFFSET keeps, in the relations from `first` on, the same in whatever order the
// data is.
void settle_ties(Program& program, RelationId first);

}  // namespace limno::ir
