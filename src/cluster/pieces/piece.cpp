#include "cluster/pieces/piece.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/diagnostic.h"
#include "base/text.h"
#include "cluster/pieces/append_columns.h"

namespace limno::cluster {
namespace {

GlobalIds share_ids(Buffer<GlobalId> ids) { return std::make_shared<const Buffer<GlobalId>>(std::move(ids)); }

std::shared_ptr<const IntVector> share_shifts(std::span<const std::int64_t> shifts) {
  return std::make_shared<const IntVector>(IntVector::copy_of(shifts));
}

Table with_no_cells(const Table& like, std::size_t rows) {
  return {.name = like.name,
          .rows = rows,
          .schema = like.schema,
          .columns = std::vector<ColumnPtr>(like.columns.size()),
          .graph = like.graph};
}

std::shared_ptr<const IntVector> append_shifts(std::span<const Piece> pieces, std::size_t rows) {
  if (std::ranges::all_of(pieces, [](const Piece& piece) { return !piece.line_shifts; })) return nullptr;
  Buffer<std::int64_t> shifts(rows);
  std::int64_t* out = shifts.data();
  for (const Piece& piece : pieces) {
    if (piece.line_shifts) {
      piece.line_shifts->visit([&](const auto* in) {
        out = std::transform(in, in + piece.rows(), out, [](auto shift) { return static_cast<std::int64_t>(shift); });
      });
    } else {
      for (const GlobalId id : *piece.ids) *out++ = -static_cast<std::int64_t>(id);
    }
  }
  return share_shifts(shifts);
}

Lineage append_lineage(std::span<const Piece> pieces, std::vector<Piece>& behind, const Context& context) {
  std::vector<std::vector<Piece>> sources;
  for (const Piece& piece : pieces) {
    sources.resize(std::max(sources.size(), piece.behind.size()));
    for (std::size_t source = 0; source < piece.behind.size(); ++source) {
      if (piece.behind[source].table) sources[source].push_back(piece.behind[source]);
    }
  }
  for (const std::vector<Piece>& parts : sources) behind.push_back(parts.empty() ? Piece() : stack(parts, context));

  Lineage all;
  all.offsets.push_back(0);
  for (const Piece& piece : pieces) {
    std::vector<Buffer<RowId>> places(piece.behind.size());
    for (std::size_t source = 0; source < places.size(); ++source) {
      if (piece.behind[source].table) places[source] = places_among(*piece.behind[source].ids, *behind[source].ids);
    }
    for (RowId row = 0; row < piece.rows(); ++row) {
      for (const RowRef from : piece.table->lineage->of(row)) {
        all.rows.push_back({from.relation, places[from.relation][from.row]});
      }
      all.offsets.push_back(all.rows.size());
    }
  }
  return all;
}

// In the order of their ids, and the first of those that have the same.
Buffer<RowId> rows_by_id(const Buffer<GlobalId>& ids) {
  Buffer<RowId> order = rows_below(ids.size());
  const auto id_of = [&](RowId row) { return ids[row]; };
  std::ranges::stable_sort(order, {}, id_of);
  order.resize(order.size() - std::ranges::unique(order, {}, id_of).size());
  return order;
}

}  // namespace

Piece piece_of(TablePtr table) {
  Buffer<GlobalId> ids = ids_from(0, table->rows);
  Buffer<std::int64_t> shifts(table->origins.files().empty() ? 0 : table->rows);
  bool has_lines = false;
  for (RowId row = 0; row < shifts.size(); ++row) {
    const std::uint64_t line = table->origins.line(row).value_or(0);
    has_lines = has_lines || line > 0;
    shifts[row] = static_cast<std::int64_t>(line - row);
  }
  return {std::move(table), share_ids(std::move(ids)), has_lines ? share_shifts(shifts) : nullptr};
}

Buffer<GlobalId> ids_from(GlobalId first, std::size_t count) {
  Buffer<GlobalId> ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

Buffer<RowId> places_among(const Buffer<GlobalId>& some, const Buffer<GlobalId>& all) {
  Buffer<RowId> places(some.size());
  const GlobalId* at = all.begin();
  for (std::size_t i = 0; i < some.size(); ++i) {
    if (*at != some[i]) ++at;
    if (*at != some[i]) at = std::lower_bound(at, all.end(), some[i]);
    places[i] = static_cast<RowId>(at - all.begin());
  }
  return places;
}

Piece renumbered(Piece piece, Buffer<GlobalId> ids) {
  if (piece.line_shifts) {
    Buffer<std::int64_t> shifts(ids.size());
    for (RowId row = 0; row < ids.size(); ++row) shifts[row] = static_cast<std::int64_t>(piece.line(row) - ids[row]);
    piece.line_shifts = share_shifts(shifts);
  }
  piece.ids = share_ids(std::move(ids));
  return piece;
}

Piece with_columns(Piece piece, std::vector<ColumnPtr> columns, Schema schema) {
  const Table& old = *piece.table;
  Table table{.name = old.name,
              .rows = old.rows,
              .schema = std::move(schema),
              .columns = std::move(columns),
              .graph = old.graph};
  if (old.lineage) {
    table.lineage = {Buffer<std::uint64_t>::copy_of(old.lineage->offsets), Buffer<RowRef>::copy_of(old.lineage->rows)};
  }
  piece.table = std::make_shared<const Table>(std::move(table));
  return piece;
}

Piece take(const Piece& piece, std::span<const RowId> rows) {
  const Table& from = *piece.table;
  Table table = with_no_cells(from, rows.size());
  for (ColumnId id = 0; id < table.columns.size(); ++id) {
    if (from.columns[id]) table.columns[id] = share(from.columns[id]->take(rows));
  }
  if (from.lineage) {
    Lineage& lineage = table.lineage.emplace(Lineage());
    lineage.offsets.push_back(0);
    for (const RowId row : rows) {
      lineage.rows.append(from.lineage->of(row));
      lineage.offsets.push_back(lineage.rows.size());
    }
  }
  Buffer<GlobalId> ids(rows.size());
  std::ranges::transform(rows, ids.begin(), [&](RowId row) { return piece.id(row); });
  return {std::make_shared<const Table>(std::move(table)), share_ids(std::move(ids)),
          piece.line_shifts ? std::make_shared<const IntVector>(piece.line_shifts->take(rows)) : nullptr, piece.behind};
}

Piece append(std::span<const Piece> pieces, const Context& context) {
  std::vector<Piece> filled;
  std::ranges::copy_if(pieces, std::back_inserter(filled), [](const Piece& piece) { return piece.rows() > 0; });
  if (filled.size() <= 1) return filled.empty() ? pieces.front() : filled.front();

  std::vector<const Table*> tables;
  std::size_t rows = 0;
  for (const Piece& piece : filled) rows += tables.emplace_back(piece.table.get())->rows;
  if (rows > max_rows) {
    throw Error({.code = "limit",
                 .message = fmt::format("more than {} rows of {} met in one task, which is the limit",
                                        with_commas(max_rows), tables.front()->name),
                 .hint = "give the cluster more workers"});
  }
  Table table = with_no_cells(*tables.front(), rows);
  table.columns = append_columns(tables, context);
  Buffer<GlobalId> ids;
  ids.reserve(rows);
  for (const Piece& piece : filled) ids.append(*piece.ids);
  std::vector<Piece> behind;
  if (std::ranges::all_of(tables, [](const Table* one) { return one->lineage.has_value(); })) {
    table.lineage = append_lineage(filled, behind, context);
  }
  return {std::make_shared<const Table>(std::move(table)), share_ids(std::move(ids)), append_shifts(filled, rows),
          std::move(behind)};
}

Piece stack(std::span<const Piece> pieces, const Context& context) {
  std::vector<Piece> filled;
  std::ranges::copy_if(pieces, std::back_inserter(filled), [](const Piece& piece) { return piece.rows() > 0; });
  if (filled.empty()) return pieces.front();
  std::ranges::stable_sort(filled, {}, [](const Piece& piece) { return piece.id(0); });
  Piece all = append(filled, context);
  const auto overlap = [](const Piece& earlier, const Piece& later) { return earlier.ids->back() >= later.id(0); };
  return std::ranges::adjacent_find(filled, overlap) == filled.end() ? all : take(all, rows_by_id(*all.ids));
}

}  // namespace limno::cluster
