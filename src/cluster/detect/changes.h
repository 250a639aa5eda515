#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cluster/detect/agenda.h"
#include "cluster/pieces/relation.h"
#include "cluster/task.h"

// Inserting and deleting the rows of a relation that lies on a cluster.
namespace limno::cluster::detect {

// An exchange knows changed rows by their having the last ids. So deleted rows travel under stand-ins, which follow the
// ids of the inserted ones.
struct ChangedIds {
  GlobalId first_inserted = 0, first_deleted = 0;
  std::vector<GlobalId> deleted;  // the true ids, rising

  std::uint64_t count() const { return first_deleted - first_inserted + deleted.size(); }
};

void wire_fields(auto& wire, WireOf<ChangedIds> auto& ids) { wire(ids.first_inserted, ids.first_deleted, ids.deleted); }

// With other ids, which rise too, and the same lines.
Piece renumbered(Piece piece, const std::function<GlobalId(GlobalId)>& new_id);

// The pieces of the batches, each of which has ids from 0, with ids from shape.rows on. `shape` gains their ids and
// files.
Dataset append_batches(Cluster& cluster, std::span<const Relation> batches, ir::RelationId relation, Shape& shape);

// The rising ids of the rows that the batches name by `key`, or with none by all their values. Only the rows that
// share a key with one of theirs are shipped. Throws Error if one of them finds no row, or a key finds several.
std::vector<GlobalId> find_deleted(Cluster& cluster, std::vector<Shape> shapes, ir::RelationId relation, Dataset pieces,
                                   std::span<const ColumnId> key, std::span<const Relation> batches,
                                   const Context& context);

// The rows of `pieces` that survive, and the deleted ones under their stand-ins.
Dataset surviving_rows(Cluster& cluster, Dataset pieces, const Shape& shape, const ChangedIds& ids);
Dataset deleted_rows(Cluster& cluster, Dataset pieces, const Shape& shape, const ChangedIds& ids);

// Their tasks.
void renumber_pieces(Task& task);
void match_deletes(Task& task);
void sift_pieces(Task& task);

}  // namespace limno::cluster::detect
