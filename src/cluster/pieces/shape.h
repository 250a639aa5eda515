#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cluster/pieces/piece.h"
#include "rules/expr.h"
#include "table/graph.h"

namespace limno::cluster {

// All that is known of a relation without its rows, on the driver and in tasks alike.
struct Shape {
  struct File {
    GlobalId first_id = 0;
    std::string name;
  };

  // The rows that one task read or computed. It knew nothing of the others, so its records count rows and lines from
  // their own start and have its own columns and scales. Decoding makes up for that, which saves a pass.
  struct Portion {
    GlobalId first_id = 0;
    std::uint64_t lines_before = 0;
    std::vector<ColumnId> columns;  // the place in `schema` of each of its own; empty where they are the same
    std::uint64_t digest = 0;       // of a source's values as they were first read; its records must have the same
  };

  std::string name;
  Schema schema;
  std::vector<ColumnId> columns;  // those that its pieces have, rising
  std::uint64_t rows = 0;         // its ids are 0 to rows - 1
  std::vector<File> files;        // in order; none for a view or a DataFrame
  std::shared_ptr<const GraphFacts> graph;
  bool is_view = false;  // its tables have a lineage
  std::vector<Portion> portions;

  // Where the row is in `files`, which are not empty.
  std::size_t file_of(GlobalId id) const;
};

// As the program's relations.
using Shapes = std::span<const Shape>;

// With no rows, and a column for each of shape.columns.
Piece empty_piece(const Shape& shape);

// The piece's table with origins, from which reports take `file`, `line` and `row`. It shares the columns, and costs a
// pass over the ids. Origins::number has only the low 32 bits of an id, so past 2^32 rows `row` must come from `ids`.
TablePtr placed(const Piece& piece, const Shape& shape);

struct PlacedRows {
  std::vector<TablePtr> tables;  // for RuleRows and LineageTracer; one with no rows where there was no piece
  std::vector<GlobalIds> ids;    // of each table's rows
};

// `placed` for pieces of several relations; all three are as the program's relations, and a piece may have no table.
// The rows behind each view are added at the end of their sources' tables, with no cells unless they are triples, and
// its lineage leads there. So the pieces' own rows keep their places.
PlacedRows place_all(std::span<const Piece> pieces, Shapes shapes, const Context& context);

}  // namespace limno::cluster
