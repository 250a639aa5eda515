#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cluster/detect/agenda.h"
#include "cluster/detect/changes.h"
#include "cluster/plan/received.h"
#include "cluster/task.h"
#include "engine/plan/inputs.h"

namespace limno::cluster::detect {

// All the violations of a check count as added.
enum class Side : std::uint8_t { removed, added };

// What the tasks over one stage are to do.
struct Assignment {
  struct Item {
    std::size_t query = 0;  // among those of the exchange
    RuleId rule = 0;
    bool merged = false;  // a row may be in violations on several partitions
  };
  std::string plan;
  std::vector<Item> items;
  std::uint32_t generation = 0;     // 0 for a check, and then one more for each update
  std::vector<ChangedIds> changes;  // of an update, as the relations
};

void wire_fields(auto& wire, WireOf<Assignment::Item> auto& item) { wire(item.query, item.rule, item.merged); }
void wire_fields(auto& wire, WireOf<Assignment> auto& work) {
  wire(work.plan, work.items, work.generation, work.changes);
}

// The violations of `rule` among `inputs`: one call of the engine.
struct Part {
  const ir::Rule& rule;  // as it is to be evaluated here, with the written rule's atoms and breaches
  Inputs inputs;
  bool whole = true;  // as Block::whole
};
using UsePart = std::function<void(const Part&)>;

// Tells a partition from the others of its stage.
using PartitionName = std::pair<std::int64_t, GlobalId>;

// What a task received, ready for the engine. In an update a relation's surviving, deleted and inserted rows are one
// table, so that a row has one place in the old version and the new.
class Partition {
 public:
  Partition(const Agenda& agenda, const Assignment& work, const Task& task);

  const Received& received() const { return received_; }
  // As the relations, with the places of the runtime's tables. One that is not read has no table.
  std::span<const Piece> pieces() const { return pieces_; }
  Runtime& runtime() { return runtime_; }
  PartitionName name() const { return name_; }
  std::vector<Side> sides() const;

  // A part of the rule, as it is to be evaluated on added violations.
  ir::ExprPtr as_it_is(const Assignment::Item& item, const ir::ExprPtr& expr) const;
  std::vector<Block> blocks(const Assignment::Item& item) const { return received_.blocks(item.query); }

  // No two parts share a violation, here or on another partition.
  void for_parts(const Assignment::Item& item, std::span<const Block> blocks, Side side, const UsePart& use) const;

  // In an update: the blocks as they were, or as they are. What the change did not reach is alike in both, and may be
  // incomplete, so only the difference between the two has a meaning.
  void for_versions(const Assignment::Item& item, std::span<const Block> blocks, Side side, const UsePart& use) const;

 private:
  // Of a relation that changed here. It was received as its surviving rows, then the inserted, then the deleted.
  struct Places {
    RowId first_inserted = no_row, first_deleted = no_row;
    Buffer<RowId> in_table;        // of each received row; empty if they are where they were
    std::optional<ColumnId> mark;  // the column that tells the three apart
  };
  struct Version {
    RowList surviving, all, changed;  // `changed` are items of `all`
  };
  void mark_changes(ir::RelationId relation, const ChangedIds& ids);
  Version version_of(const Block& block, std::size_t atom, ir::RelationId relation, Side side) const;
  Inputs inputs_of(const ir::Rule& rule, std::vector<RowList> rows) const;
  ir::ExprPtr in_version(const ir::ExprPtr& expr, Side side) const;
  ir::Rule in_version(ir::Rule rule, Side side) const;

  const Agenda& agenda_;
  bool is_update_;
  Received received_;
  std::vector<Piece> pieces_;
  std::vector<Places> places_;
  Runtime runtime_;
  PartitionName name_;
};

}  // namespace limno::cluster::detect
