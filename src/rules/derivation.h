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

// The distinct pairs that a path of one or more edges leads between. `edges` and the result have the same columns: from,
// to, and any number of others, which are the same all along a path. A pair's lineage is the edges of a shortest path.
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
};

// The rows of `input`, with each term as a rule sees it: an IRI as its text, and literals typed from their values as a
// column of a CSV file is. So the schema is known only once the view has been computed.
struct Cells {
  RelationId input = 0;
};

struct Derivation {
  std::variant<Constants, Closure, Slice, Cells> step;
};

}  // namespace limno::ir
