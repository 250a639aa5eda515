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
  std::vector<GlobalId> deleted, inserted;
  std::uint64_t bad = 0;
  std::optional<BadDelete> first_bad;

  void add(BadDelete one, std::uint64_t count) {
    bad += count;
    if (!first_bad || one.id < first_bad->id) first_bad = std::move(one);
  }
};

void wire_fields(auto& wire, WireOf<BadDelete> auto& bad) { wire(bad.id, bad.line, bad.identity, bad.rivals); }
void wire_fields(auto& wire, WireOf<DeleteMatches> auto& all) {
  wire(all.deleted, all.inserted, all.bad, all.first_bad);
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
void match_block(const Piece& piece, const RowList& rows, const ir::Exprs& key, Matching matching,
                 GlobalId first_delete, Runtime& runtime, DeleteMatches& matches) {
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
    if (match != no_row && (matching != Matching::by_key || next[match] == no_row)) {
      const RowId found = std::exchange(match, next[match]);
      if (matching != Matching::differences) matches.deleted.push_back(piece.id((*rows)[found]));
      continue;
    }
    const RowId row = (*rows)[item];
    if (matching == Matching::differences) {
      matches.inserted.push_back(piece.id(row));
      continue;
    }
    BadDelete bad{piece.id(row), piece.line(row), identity_of_row(*piece.table, columns, row)};
    for (RowId rival = match; rival != no_row && bad.rivals.size() < most_rivals; rival = next[rival]) {
      bad.rivals.push_back(piece.id((*rows)[rival]));
    }
    matches.add(std::move(bad), 1);
  }
  if (matching != Matching::differences) return;
  for (RowId left : first) {
    for (; left != no_row; left = next[left]) matches.deleted.push_back(piece.id((*rows)[left]));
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

void require_sought_columns(const Shape& deletes, std::span<const ColumnId> columns, bool is_key) {
  for (const ColumnId id : columns) {
    if (deletes.rows == 0 || std::ranges::binary_search(deletes.columns, id)) continue;
    throw Error({.code = "missing-column",
                 .message = fmt::format("{}the rows to delete from {} have no column '{}'",
                                        deletes.files.empty() ? "" : deletes.files.front().name + ": ", deletes.name,
                                        deletes.schema[id].name),
                 .hint = is_key ? "a row is found by the columns of its source's `key`"
                                : "with no `key` on the source, a row is found by all its values"});
  }
}

DeleteMatches all_matches(const std::vector<Record>& records) {
  DeleteMatches all;
  for (const Record& record : records) {
    auto some = from_wire<DeleteMatches>(record.bytes);
    all.deleted.insert(all.deleted.end(), some.deleted.begin(), some.deleted.end());
    all.inserted.insert(all.inserted.end(), some.inserted.begin(), some.inserted.end());
    if (some.first_bad) all.add(*std::move(some.first_bad), some.bad);
  }
  std::ranges::sort(all.deleted);
  std::ranges::sort(all.inserted);
  return all;
}

}  // namespace

Piece with_mapped_ids(Piece piece, const std::function<GlobalId(GlobalId)>& new_id) {
  Buffer<GlobalId> ids(piece.rows());
  std::ranges::transform(*piece.ids, ids.begin(), new_id);
  return renumbered(std::move(piece), std::move(ids));
}

RelationEditor::RelationEditor(Cluster& cluster, std::vector<Shape> shapes, ir::RelationId relation, Dataset pieces,
                               const Context& context)
    : cluster_(cluster), shapes_(std::move(shapes)), relation_(relation), pieces_(pieces), context_(context) {
  edited_.ids.first_inserted = shape().rows;
}

// Their pieces, with ids from shape.rows on. `shape` gains their ids and files.
Dataset RelationEditor::append(std::span<const Relation> batches, Shape& shape) {
  std::vector<Dataset> parts;
  for (const Relation& batch : batches) {
    if (batch.shape.rows == 0) continue;
    std::vector<Shape> own = shapes_;
    own[relation_] = batch.shape;
    parts.push_back(cluster_.map(batch.pieces, make_task("renumber", own, relation_, shape.rows)));
    if (batch.shape.files.empty() && !shape.files.empty()) shape.files.push_back({shape.rows, ""});
    for (const Shape::File& file : batch.shape.files) shape.files.push_back({shape.rows + file.first_id, file.name});
    shape.rows += batch.shape.rows;
  }
  return parts.empty() ? cluster_.spread({}, 1) : cluster_.keep(cluster_.unite(parts));
}

// The rows that have these rising ids, under new ones; or with no first of those, all the other rows.
Dataset RelationEditor::sift(Dataset pieces, std::span<const GlobalId> ids, std::optional<GlobalId> first_new_id) {
  const std::vector listed(ids.begin(), ids.end());
  return cluster_.keep(cluster_.map(pieces, make_task("sift pieces", shapes_, relation_, listed, first_new_id)));
}

// `others` have the ids that follow the relation's, and `both` is the shape of the two together.
std::vector<Record> RelationEditor::match(Dataset others, const Shape& both, std::span<const ColumnId> columns,
                                          Matching matching) {
  const ir::Exprs cells = cells_of_source(both.schema, columns);
  const Query query{.name = fmt::format("the changed rows of {}", both.name),
                    .from = {.atoms = {{.relation = relation_}}},
                    .outputs = cells,
                    .together = cells};
  Supplies supplies{shapes_, std::vector(shapes_.size(), cluster_.unite({pieces_, others}))};
  supplies.shapes[relation_] = both;
  if (matching != Matching::differences) {
    supplies.changed_rows.resize(shapes_.size());
    supplies.changed_rows[relation_] = both.rows - shape().rows;
  }
  const Exchange spread = exchange(cluster_, {&query, 1}, supplies, {.origins = !both.is_view}, context_);
  if (spread.placements.front().refusal) throw Error(*spread.placements.front().refusal);
  std::vector<Dataset> results;
  const std::vector compared(columns.begin(), columns.end());
  for (const Stage& stage : spread.stages) {
    results.push_back(
        cluster_.map(stage.data, make_task("match rows", stage.plan, relation_, compared, matching, shape().rows)));
  }
  std::vector<Record> records = cluster_.collect(cluster_.unite(results), "finding " + query.name);
  for (const Dataset kept : spread.kept) cluster_.drop(kept);
  return records;
}

void RelationEditor::remove(std::span<const Relation> batches, std::span<const ColumnId> key) {
  for (const Relation& batch : batches)
    require_sought_columns(batch.shape, key.empty() ? shape().columns : key, !key.empty());
  Shape both = shape();
  const Dataset sought = append(batches, both);
  if (both.rows == shape().rows) return;
  DeleteMatches found = all_matches(key.empty() ? match(sought, both, both.columns, Matching::by_values)
                                                : match(sought, both, key, Matching::by_key));
  cluster_.drop(sought);
  if (found.first_bad) {
    const std::string place = place_of_delete(*found.first_bad, found.first_bad->id - shape().rows, batches);
    refuse_deletes(found, place, both.name, !key.empty());
  }
  edited_.ids.deleted = std::move(found.deleted);
}

void RelationEditor::insert(std::span<const Relation> batches) {
  const Dataset rows = append(batches, shape());
  if (shape().rows > edited_.ids.first_inserted) edited_.inserted = rows;
}

void RelationEditor::replace(const Relation& rows) {
  Shape both = shape();
  const Dataset others = append({&rows, 1}, both);
  DeleteMatches found = all_matches(match(others, both, both.columns, Matching::differences));
  edited_.ids.deleted = std::move(found.deleted);
  if (found.inserted.empty()) return;
  edited_.inserted = sift(others, found.inserted, shape().rows);
  shape().rows += found.inserted.size();
}

RelationEditor::Edited RelationEditor::finish() && {
  ChangedIds& ids = edited_.ids;
  ids.first_deleted = shape().rows;
  if (!ids.deleted.empty()) {
    edited_.surviving = sift(pieces_, ids.deleted, std::nullopt);
    edited_.deleted = sift(pieces_, ids.deleted, ids.first_deleted);
  }
  edited_.shape = std::move(shape());
  return std::move(edited_);
}

void renumber_pieces(Task& task) {
  std::vector<Shape> shapes;
  ir::RelationId relation = 0;
  GlobalId first = 0;
  task.arguments(shapes, relation, first);
  const auto shifted = [&](GlobalId id) { return first + id; };
  for (const RecordView& record : task.input.records) {
    emit_piece(with_mapped_ids(decode_piece(record.bytes, shapes, relation), shifted), relation, task);
  }
}

void match_rows(Task& task) {
  std::string_view plan;
  ir::RelationId relation = 0;
  std::vector<ColumnId> columns;
  Matching matching{};
  GlobalId first_other = 0;
  task.arguments(plan, relation, columns, matching, first_other);
  const Received received(plan, task.input.records, task.context);
  Runtime runtime{task.context, {}, received.tables()};
  const ir::Exprs key = cells_of_source(received.shapes()[relation].schema, columns);
  DeleteMatches matches;
  for (const Block& block : received.blocks(0)) {
    match_block(received.piece(relation), block.rows.front(), key, matching, first_other, runtime, matches);
  }
  task.output.record(0, to_wire(matches));
}

void sift_pieces(Task& task) {
  std::vector<Shape> shapes;
  ir::RelationId relation = 0;
  std::vector<GlobalId> ids;
  std::optional<GlobalId> first_new_id;
  task.arguments(shapes, relation, ids, first_new_id);
  const auto new_id = [&](GlobalId id) {
    return *first_new_id + static_cast<GlobalId>(std::ranges::lower_bound(ids, id) - ids.begin());
  };
  for (const RecordView& record : task.input.records) {
    const Piece piece = decode_piece(record.bytes, shapes, relation);
    Buffer<RowId> rows;
    auto next = std::ranges::lower_bound(ids, piece.id(0));
    for (RowId row = 0; row < piece.rows(); ++row) {
      while (next != ids.end() && *next < piece.id(row)) ++next;
      if ((next != ids.end() && *next == piece.id(row)) == first_new_id.has_value()) rows.push_back(row);
    }
    if (rows.empty()) continue;
    if (first_new_id) {
      emit_piece(with_mapped_ids(take(piece, rows), new_id), relation, task);
    } else if (rows.size() < piece.rows()) {
      emit_piece(take(piece, rows), relation, task);
    } else {
      task.output.record(relation, std::string(record.bytes));
    }
  }
}

}  // namespace limno::cluster::detect
