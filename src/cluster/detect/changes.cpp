#include "cluster/detect/changes.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "cluster/pieces/encoding.h"
#include "cluster/pieces/shape_wire.h"
#include "cluster/plan/exchange.h"
#include "cluster/plan/received.h"
#include "engine/join/grouping.h"

namespace limno::cluster::detect {
namespace {

// A row that was to be deleted, and cannot be.
struct BadDelete {
  GlobalId id = 0;
  std::uint64_t line = 0;
  std::string identity;          // such as "id = 7"
  std::vector<GlobalId> rivals;  // the first few rows that have its key, if there are several
};

struct DeleteMatches {
  std::vector<GlobalId> found;
  std::uint64_t bad = 0;
  std::optional<BadDelete> first_bad;

  void add(BadDelete one, std::uint64_t count) {
    bad += count;
    if (!first_bad || one.id < first_bad->id) first_bad = std::move(one);
  }
};

void wire_fields(auto& wire, WireOf<BadDelete> auto& bad) { wire(bad.id, bad.line, bad.identity, bad.rivals); }
void wire_fields(auto& wire, WireOf<DeleteMatches> auto& all) { wire(all.found, all.bad, all.first_bad); }

// What decode_piece needs for a source.
std::vector<Shape> shapes_with(Shape shape, std::size_t relation) {
  std::vector<Shape> shapes(relation + 1);
  shapes.back() = std::move(shape);
  return shapes;
}

void emit_piece(const Piece& piece, std::int64_t key, Task& task) {
  encode_piece(piece, [&](std::string bytes) { task.output.record(key, std::move(bytes)); });
}

std::string identity_of_row(const Table& table, std::span<const ColumnId> columns, RowId row) {
  constexpr std::size_t most_shown = 6;
  std::vector<std::string> cells;
  for (const ColumnId id : columns.first(std::min(columns.size(), most_shown))) {
    const Column& column = *table.columns[id];
    cells.push_back(fmt::format("{} = {}", table.schema[id].name,
                                column.state(row) == State::null ? "null" : printable(column.spelling(row))));
  }
  return fmt::format("{}{}", fmt::join(cells, ", "), columns.size() > most_shown ? ", …" : "");
}

// `rows` rise, so those of the source come before those that are to be deleted, from `first_delete` on.
void match_block(const Piece& piece, const RowList& rows, const ir::Exprs& key, bool is_key, GlobalId first_delete,
                 Runtime& runtime, DeleteMatches& matches) {
  constexpr std::size_t most_rivals = 3;
  const Grouping groups = group_items(key, Tuples::all_rows(0, piece.table).take(rows), runtime);
  // Each group's rows of the source are a chain, and a delete takes the first that is left.
  auto first = Buffer<RowId>::filled(groups.first_items.size(), no_row);
  Buffer<RowId> next(rows->size());
  const auto is_of_source = [&](RowId row) { return piece.id(row) < first_delete; };
  const auto sought = static_cast<RowId>(std::ranges::partition_point(*rows, is_of_source) - rows->begin());
  for (RowId item = sought; item-- > 0;) next[item] = std::exchange(first[groups.group_of_item[item]], item);

  std::vector<ColumnId> columns;
  for (const ir::ExprPtr& cell : key) columns.push_back(cell->column);
  for (RowId item = sought; item < rows->size(); ++item) {
    RowId& match = first[groups.group_of_item[item]];
    if (match != no_row && (!is_key || next[match] == no_row)) {
      matches.found.push_back(piece.id((*rows)[std::exchange(match, next[match])]));
      continue;
    }
    const RowId row = (*rows)[item];
    BadDelete bad{piece.id(row), piece.line(row), identity_of_row(*piece.table, columns, row)};
    for (RowId rival = match; rival != no_row && bad.rivals.size() < most_rivals; rival = next[rival]) {
      bad.rivals.push_back(piece.id((*rows)[rival]));
    }
    matches.add(std::move(bad), 1);
  }
}

std::string place_of_delete(const BadDelete& bad, GlobalId row, std::span<const Relation> batches) {
  for (; row >= batches.front().shape.rows; batches = batches.subspan(1)) row -= batches.front().shape.rows;
  const std::vector<Shape::File>& files = batches.front().shape.files;
  const auto after = std::ranges::upper_bound(files, row, {}, &Shape::File::first_id);
  if (after == files.begin()) return fmt::format("row {} of the deletes", row + 1);
  const Shape::File& file = *std::prev(after);
  return bad.line > 0 ? fmt::format("{}:{}", file.name, bad.line)
                      : fmt::format("{}, row {}", file.name, row - file.first_id + 1);
}

[[noreturn]] void refuse_deletes(const DeleteMatches& matches, const std::string& place, const std::string& source,
                                 bool is_key) {
  const BadDelete& bad = *matches.first_bad;
  const std::string more =
      matches.bad > 1 ? fmt::format("; {} too", counted(matches.bad - 1, "other delete fails", "other deletes fail"))
                      : "";
  if (bad.rivals.empty()) {
    throw Error({.code = "no-such-row",
                 .message = fmt::format("{}: no row of {} has {}{}", place, source, bad.identity, more),
                 .hint = is_key ? "leave it out; it may have been deleted already"
                                : "with no `key` on the source, a row is found by all its values, once for each copy"});
  }
  const bool are_two = bad.rivals.size() == 2;
  throw Error({.code = "ambiguous-key",
               .message = fmt::format("{}: the key is ambiguous: rows {}{} {}{} of {} have {}{}", place,
                                      bad.rivals[0] + 1, are_two ? " and" : ",", bad.rivals[1] + 1,
                                      are_two ? "" : " and more", source, bad.identity, more),
               .hint = "give the source a `key` that tells them apart"});
}

ir::Exprs cells_of_source(const Schema& schema, std::span<const ColumnId> columns) {
  ir::Exprs cells;
  for (const ColumnId id : columns) cells.push_back(ir::column(0, id, schema[id].type));
  return cells;
}

}  // namespace

Piece renumbered(Piece piece, const std::function<GlobalId(GlobalId)>& new_id) {
  Buffer<GlobalId> ids(piece.rows());
  std::ranges::transform(*piece.ids, ids.begin(), new_id);
  if (piece.line_shifts) {
    Buffer<std::int64_t> shifts(piece.rows());
    for (RowId row = 0; row < shifts.size(); ++row) shifts[row] = static_cast<std::int64_t>(piece.line(row) - ids[row]);
    piece.line_shifts = std::make_shared<const IntVector>(IntVector::copy_of(shifts));
  }
  piece.ids = std::make_shared<const Buffer<GlobalId>>(std::move(ids));
  return piece;
}

Dataset append_batches(Cluster& cluster, std::span<const Relation> batches, ir::RelationId relation, Shape& shape) {
  std::vector<Dataset> parts;
  for (const Relation& batch : batches) {
    const Shape& own = batch.shape;
    if (own.rows == 0) continue;
    parts.push_back(cluster.map(batch.pieces, make_task("renumber", relation, own, shape.rows)));
    if (own.files.empty() && !shape.files.empty()) shape.files.push_back({shape.rows, ""});
    for (const Shape::File& file : own.files) shape.files.push_back({shape.rows + file.first_id, file.name});
    shape.rows += own.rows;
  }
  return parts.empty() ? cluster.spread({}, 1) : cluster.keep(cluster.unite(parts));
}

void renumber_pieces(Task& task) {
  const auto relation = task.arguments.get<ir::RelationId>();
  const std::vector<Shape> shapes = shapes_with(task.arguments.get<Shape>(), relation);
  const auto first = task.arguments.get<GlobalId>();
  for (const RecordView& record : task.input.records) {
    const auto shifted = [&](GlobalId id) { return first + id; };
    emit_piece(renumbered(decode_piece(record.bytes, shapes, relation), shifted), relation, task);
  }
}

std::vector<GlobalId> find_deleted(Cluster& cluster, std::vector<Shape> shapes, ir::RelationId relation, Dataset pieces,
                                   std::span<const ColumnId> key, std::span<const Relation> batches,
                                   const Context& context) {
  Shape& shape = shapes[relation];
  const GlobalId first_delete = shape.rows;
  const Dataset sought = append_batches(cluster, batches, relation, shape);
  if (shape.rows == first_delete) return {};

  const std::vector<ColumnId> columns = key.empty() ? shape.columns : std::vector(key.begin(), key.end());
  const ir::Exprs cells = cells_of_source(shape.schema, columns);
  const Query query{.name = fmt::format("the deletes from {}", shape.name),
                    .from = {.atoms = {{.relation = relation}}},
                    .outputs = cells,
                    .together = cells};
  Supplies supplies{shapes, std::vector(shapes.size(), cluster.unite({pieces, sought})),
                    std::vector<std::uint64_t>(shapes.size())};
  supplies.changed_rows[relation] = shape.rows - first_delete;
  const Exchange spread = exchange(cluster, {&query, 1}, supplies, {}, context);
  if (spread.placements.front().refusal) throw Error(*spread.placements.front().refusal);
  std::vector<Dataset> results;
  for (const Stage& stage : spread.stages) {
    results.push_back(
        cluster.map(stage.data, make_task("match deletes", stage.plan, relation, columns, !key.empty(), first_delete)));
  }
  DeleteMatches all;
  for (const Record& record : cluster.collect(cluster.unite(results), "finding " + query.name)) {
    auto some = from_wire<DeleteMatches>(record.bytes);
    all.found.insert(all.found.end(), some.found.begin(), some.found.end());
    if (some.first_bad) all.add(*std::move(some.first_bad), some.bad);
  }
  for (const Dataset kept : spread.kept) cluster.drop(kept);
  cluster.drop(sought);
  if (all.first_bad) {
    const std::string place = place_of_delete(*all.first_bad, all.first_bad->id - first_delete, batches);
    refuse_deletes(all, place, shape.name, !key.empty());
  }
  std::ranges::sort(all.found);
  return std::move(all.found);
}

void match_deletes(Task& task) {
  std::string_view plan;
  ir::RelationId relation = 0;
  std::vector<ColumnId> columns;
  bool is_key = false;
  GlobalId first_delete = 0;
  task.arguments(plan, relation, columns, is_key, first_delete);
  const Received received(plan, task.input.records, task.context);
  Runtime runtime{task.context, {}, received.tables()};
  const ir::Exprs key = cells_of_source(received.shapes()[relation].schema, columns);
  DeleteMatches matches;
  for (const Block& block : received.blocks(0)) {
    match_block(received.piece(relation), block.rows.front(), key, is_key, first_delete, runtime, matches);
  }
  task.output.record(0, to_wire(matches));
}

Dataset surviving_rows(Cluster& cluster, Dataset pieces, const Shape& shape, const ChangedIds& ids) {
  return cluster.keep(cluster.map(pieces, make_task("sift pieces", shape, ids, false)));
}

Dataset deleted_rows(Cluster& cluster, Dataset pieces, const Shape& shape, const ChangedIds& ids) {
  return cluster.keep(cluster.map(pieces, make_task("sift pieces", shape, ids, true)));
}

void sift_pieces(Task& task) {
  Shape shape;
  ChangedIds ids;
  bool wants_deleted = false;
  task.arguments(shape, ids, wants_deleted);
  for (const RecordView& record : task.input.records) {
    const auto relation = static_cast<ir::RelationId>(record.key);
    const Piece piece = decode_piece(record.bytes, shapes_with(shape, relation), relation);
    Buffer<RowId> rows;
    auto next = std::ranges::lower_bound(ids.deleted, piece.id(0));
    for (RowId row = 0; row < piece.rows(); ++row) {
      while (next != ids.deleted.end() && *next < piece.id(row)) ++next;
      if ((next != ids.deleted.end() && *next == piece.id(row)) == wants_deleted) rows.push_back(row);
    }
    if (rows.empty()) continue;
    if (wants_deleted) {
      const auto stand_in = [&](GlobalId id) {
        return ids.first_deleted +
               static_cast<GlobalId>(std::ranges::lower_bound(ids.deleted, id) - ids.deleted.begin());
      };
      emit_piece(renumbered(take(piece, rows), stand_in), record.key, task);
    } else if (rows.size() < piece.rows()) {
      emit_piece(take(piece, rows), record.key, task);
    } else {
      task.output.record(record.key, std::string(record.bytes));
    }
  }
}

}  // namespace limno::cluster::detect
