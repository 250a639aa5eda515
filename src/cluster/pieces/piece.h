#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/context.h"
#include "table/table.h"

namespace limno::cluster {

// A row's place in its whole relation, from 0; users see one more. For a source it is the same as on one machine.
using GlobalId = std::uint64_t;
using GlobalIds = std::shared_ptr<const Buffer<GlobalId>>;

// Some rows of a relation that is spread over a cluster. Cheap to copy, and never changed.
struct Piece {
  // Has the relation's name and whole schema, a null column for each that was not sent, and no origins: see `placed`.
  TablePtr table;
  GlobalIds ids;  // of each row, rising
  // Each row's line less its id, which is the same for long runs of rows. Null where no row has a line; see `line`.
  std::shared_ptr<const IntVector> line_shifts;
  // Of a view, as the program's relations: the rows of sources that table->lineage names by their places here.
  // A source that it does not name has no table, or lies past the end.
  std::vector<Piece> behind;

  std::size_t rows() const { return table->rows; }
  GlobalId id(RowId row) const { return (*ids)[row]; }
  // 0 for none.
  std::uint64_t line(RowId row) const {
    return line_shifts ? static_cast<std::uint64_t>((*line_shifts)[row] + id(row)) : 0;
  }
};

// A source's table or a part of one, with the lines of its origins and ids from 0.
Piece piece_of(TablePtr table);

// The same rows under other ids, which rise.
Piece renumbered(Piece piece, Buffer<GlobalId> ids);
Buffer<GlobalId> ids_from(GlobalId first, std::size_t count);

// The place in `all` of each of `some`. Both rise.
Buffer<RowId> places_among(const Buffer<GlobalId>& some, const Buffer<GlobalId>& all);

// The piece with other columns, and that schema.
Piece with_columns(Piece piece, std::vector<ColumnPtr> columns, Schema schema = {});

// These rows, with all that the piece has of them. Unless they rise, the result must be renumbered.
Piece take(const Piece& piece, std::span<const RowId> rows);

// The rows of one or more pieces of one relation in the order of their ids, each once however many pieces have it.
// A column is null in the rows of a piece that lacks it.
Piece stack(std::span<const Piece> pieces, const Context& context);

// The same, but one piece after another, so that the ids need not rise.
Piece append(std::span<const Piece> pieces, const Context& context);

}  // namespace limno::cluster
