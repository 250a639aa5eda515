#pragma once

#include <optional>
#include <vector>

#include "cluster/pieces/source_wire.h"
#include "cluster/task.h"

// Reading some columns of some portions again from their spellings, where a portion alone took them for something else
// than the whole source does.
namespace limno::cluster {

struct Revision {
  struct Order {
    std::uint32_t portion = 0;
    std::uint64_t digest = 0;
    ColumnId own_column = 0, column = 0;
    CellMethod method;
    std::optional<Inference> agreed;  // else the portion infers, and tells what it counted
  };
  Schema schema;
  std::vector<Order> orders;  // by portion
};

// Of one order in one record.
struct RevisedCells {
  std::uint32_t order = 0;
  GlobalId first_row = 0;
  Tally tally;
  CleanUps clean_ups;
  OddCells odd_cells;  // their places have no file, and count from the portion's start
};

void wire_fields(auto& wire, WireOf<Revision::Order> auto& o) {
  wire(o.portion, o.digest, o.own_column, o.column, o.method, o.agreed);
}
void wire_fields(auto& wire, WireOf<Revision> auto& r) { wire(r.schema, r.orders); }
void wire_fields(auto& wire, WireOf<RevisedCells> auto& r) {
  wire(r.order, r.first_row, r.tally, r.clean_ups, r.odd_cells);
}

// Gives RevisedCells under `survey_key`, and where the orders have agreed types all the pieces too.
// `shapes` are needed only for the pieces of a view.
std::string revision_task(const SourceSpec& spec, const Revision& revision, std::int64_t survey_key,
                          const std::vector<Shape>& shapes = {});
void revise_portions(Task& task);
std::vector<RevisedCells> revised_cells(std::span<const Record> records);

}  // namespace limno::cluster
