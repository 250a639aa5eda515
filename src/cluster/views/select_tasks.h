#pragma once

#include <string>
#include <vector>

#include "cluster/pieces/shape_wire.h"
#include "cluster/plan/expr_wire.h"
#include "cluster/task.h"
#include "rules/program.h"

// The tasks that make a view of its selects. The first gives *drafts*: rows with no ids yet, and with more columns that
// say which rows they were first made from. A second may drop repeats. The last sorts by those columns, so that the
// rows of a view over one relation are numbered as on one machine.
namespace limno::cluster {

struct ViewLayout {
  std::vector<Shape> shapes;  // the view's own is that of its drafts
  ir::RelationId view = 0;
  std::uint32_t width = 0;  // of the view itself
  std::uint32_t partitions = 1;
  // A draft's first added column is its *position*: the id of its first atom's row, after those of earlier selects.
  std::vector<std::uint64_t> first_positions;  // of each select
  std::uint64_t positions = 0;
  bool keeps_order = true;  // partitions get ranges of positions; else their shares are even
  bool traced = true;       // else the rows have no lineage
};

struct SelectOrder {
  std::uint32_t query = 0;                     // among the exchange's, and among the view's selects
  std::optional<ir::Select> select;            // none if it needs the program
  std::optional<std::uint32_t> distinct_with;  // rows of selects that have the same number here are kept once
};

struct ViewSurvey {
  std::uint32_t portion = 0;
  std::uint64_t rows = 0;
  std::vector<std::uint32_t> selects;  // those that gave any of them
};

void wire_fields(auto& wire, WireOf<ViewSurvey> auto& s) { wire(s.portion, s.rows, s.selects); }
void wire_fields(auto& wire, WireOf<ViewLayout> auto& v) {
  wire(v.shapes, v.view, v.width, v.partitions, v.first_positions, v.positions, v.keeps_order, v.traced);
}
void wire_fields(auto& wire, WireOf<ir::Select> auto& s) { wire(s.from, s.grouped, s.group_by, s.outputs, s.distinct); }
void wire_fields(auto& wire, WireOf<SelectOrder> auto& s) { wire(s.query, s.select, s.distinct_with); }

// Takes a ViewLayout, a Stage's plan, SelectOrders and a recipe.
void draft_view_rows(Task& task);
// These take the ViewLayout. The last gives portions under the view's number, each with a ViewSurvey.
void drop_repeated_drafts(Task& task);
void arrange_view_rows(Task& task);

}  // namespace limno::cluster
