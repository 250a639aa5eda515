#pragma once

#include <functional>
#include <optional>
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
Piece with_mapped_ids(Piece piece, const std::function<GlobalId(GlobalId)>& new_id);

enum class Matching : std::uint8_t { by_key, by_values, differences };

// Changes one relation. `shapes` are as the program's relations, and the relation's `rows` is its next id.
class RelationEditor {
 public:
  RelationEditor(Cluster& cluster, std::vector<Shape> shapes, ir::RelationId relation, Dataset pieces,
                 const Context& context);

  // Deletes the rows that the batches name by `key`, or with none by all their values. Only the rows that share a key
  // with one of theirs are shipped. Throws Error if one of them finds no row, or a key finds several.
  void remove(std::span<const Relation> batches, std::span<const ColumnId> key);

  // After `remove`. Like those that it takes, each batch has ids from 0.
  void insert(std::span<const Relation> batches);

  // In place of both: deletes and inserts the fewest rows that leave the values of `rows`. All rows are shipped.
  void replace(const Relation& rows);

  struct Edited {
    Shape shape;
    ChangedIds ids;
    std::optional<Dataset> surviving;          // none if no row was deleted
    std::optional<Dataset> inserted, deleted;  // the latter under their stand-ins
  };
  Edited finish() &&;

 private:
  Shape& shape() { return shapes_[relation_]; }
  Dataset append(std::span<const Relation> batches, Shape& shape);
  Dataset sift(Dataset pieces, std::span<const GlobalId> ids, std::optional<GlobalId> first_new_id);
  std::vector<Record> match(Dataset others, const Shape& both, std::span<const ColumnId> columns, Matching matching);

  Cluster& cluster_;
  std::vector<Shape> shapes_;
  ir::RelationId relation_;
  Dataset pieces_;
  const Context& context_;
  Edited edited_;
};

// Its tasks.
void renumber_pieces(Task& task);
void match_rows(Task& task);
void sift_pieces(Task& task);

}  // namespace limno::cluster::detect
