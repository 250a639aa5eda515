#include "cluster/pieces/shape.h"

#include <algorithm>

#include "engine/lineage.h"
#include "io/conform.h"

namespace limno::cluster {
namespace {

Origins origins_of(const Piece& piece, const Shape& shape) {
  Origins origins;
  // Reports shorten a file's name by what all the source's have in common, so they are all listed.
  for (const Shape::File& file : shape.files) origins.start_file(0, file.name);
  auto after = shape.files.end();
  Buffer<RowId> numbers(piece.rows());
  std::uint64_t last_line = 0;
  for (RowId row = 0; row < piece.rows(); ++row) {
    const GlobalId id = piece.id(row);
    numbers[row] = static_cast<RowId>(id);
    if (shape.files.empty()) continue;
    if (id < after[-1].first_id || (after != shape.files.end() && id >= after->first_id)) {
      after = std::ranges::upper_bound(shape.files, id, {}, &Shape::File::first_id);
      origins.start_file(row, after[-1].name);
    }
    const std::uint64_t line = piece.line(row);
    if (line != 0 || last_line != 0) origins.mark_line(row, line);
    last_line = line;
  }
  origins.set_numbers(share(std::move(numbers)));
  return origins;
}

// The rows behind the piece lie from `starts` on in their sources' tables.
TablePtr placed_from(const Piece& piece, const Shape& shape, std::span<const RowId> starts) {
  Table table{.name = shape.name,
              .rows = piece.rows(),
              .schema = shape.schema,
              .columns = piece.table->columns,
              .origins = origins_of(piece, shape),
              .graph = shape.graph};
  if (const std::optional<Lineage>& own = piece.table->lineage) {
    table.lineage = {Buffer<std::uint64_t>::copy_of(own->offsets), Buffer<RowRef>::copy_of(own->rows)};
    for (RowRef& from : table.lineage->rows) from.row += from.relation < starts.size() ? starts[from.relation] : 0;
  } else if (shape.is_view) {
    table.lineage = no_lineage(table.rows);
  }
  return std::make_shared<const Table>(std::move(table));
}

}  // namespace

std::size_t Shape::file_of(GlobalId id) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(files, id, {}, &File::first_id) - files.begin()) - 1;
}

Piece empty_piece(const Shape& shape) {
  Table table{.name = shape.name,
              .schema = shape.schema,
              .columns = std::vector<ColumnPtr>(shape.schema.size()),
              .graph = shape.graph};
  for (const ColumnId id : shape.columns) table.columns[id] = null_column(shape.schema[id], 0);
  if (shape.is_view) table.lineage = no_lineage(0);
  return piece_of(std::make_shared<const Table>(std::move(table)));
}

TablePtr placed(const Piece& piece, const Shape& shape) { return placed_from(piece, shape, {}); }

PlacedRows place_all(std::span<const Piece> pieces, Shapes shapes, const Context& context) {
  std::vector<std::vector<Piece>> parts(shapes.size());
  std::vector<RowId> rows(shapes.size());
  for (std::size_t id = 0; id < shapes.size(); ++id) {
    const bool given = id < pieces.size() && pieces[id].table;
    rows[id] = static_cast<RowId>(parts[id].emplace_back(given ? pieces[id] : empty_piece(shapes[id])).rows());
  }
  std::vector<std::vector<RowId>> starts(shapes.size());
  for (std::size_t view = 0; view < pieces.size(); ++view) {
    for (std::size_t source = 0; source < pieces[view].behind.size(); ++source) {
      starts[view].push_back(rows[source]);
      const Piece& behind = pieces[view].behind[source];
      if (behind.table) rows[source] += static_cast<RowId>(parts[source].emplace_back(behind).rows());
    }
  }
  PlacedRows all;
  for (std::size_t id = 0; id < shapes.size(); ++id) {
    const Piece whole = append(parts[id], context);
    all.tables.push_back(placed_from(whole, shapes[id], starts[id]));
    all.ids.push_back(whole.ids);
  }
  return all;
}

}  // namespace limno::cluster
