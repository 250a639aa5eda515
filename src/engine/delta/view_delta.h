#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/delta/index.h"
#include "engine/engine.h"

namespace limno {

// How one relation of a MaintainedProgram is kept up to date.
struct Upkeep {
  enum class Method : std::uint8_t {
    none,     // a source, or a view that no rule needs
    answers,  // plain selects. A row is an answer, and ends with the numbers of its atoms' rows.
    groups,   // one grouped select over one atom. A row has the keys, and then running aggregates.
    count,    // one row: the number of answers of a query
    cells,    // a row for each of its input's, with the same number
    afresh,   // computed whole when something that it reads has changed
  };
  // Which rows of its inputs a report names as those that a row was made from.
  enum class Witnesses : std::uint8_t { all, first, none };

  Method method = Method::none;
  Witnesses witnesses = Witnesses::all;
  std::size_t shown = 0;           // the columns of the written view; hidden ones follow
  std::vector<ColumnId> identity;  // the columns that make a row the same row
  IndexSpec finder;                // on those

  // Of groups. `members` finds the input's rows by the first keys, unless the key is a bucket of row numbers.
  IndexSpec members;
  bool by_bucket = false;
};

// A program with the same results in a form that can be maintained. Relations and rules keep their ids. Helper
// relations are added after them (so a view may read a later one): the ungrouped answers under a grouped or distinct
// view, say, or the one row of an aggregate over a whole table. Its shape does not depend on the clock.
struct MaintainedProgram {
  ir::Program program;
  std::vector<ir::RelationId> view_order;      // the views that rules need, each after those that it reads
  std::vector<IndexSpec> indexes;              // all that its views and rules probe
  std::vector<Upkeep> upkeep;                  // as the relations
  std::map<std::string, ir::ExprPtr> hoisted;  // what stands for each subquery over whole tables
};
// To be kept up, each ir::Cells of `program` must be frozen.
MaintainedProgram for_maintenance(const ir::Program& program);

// A part of a written rule as the maintained rule has it.
ir::ExprPtr as_maintained(const ir::ExprPtr& written, const MaintainedProgram& maintained);

// The rows to store at first, from an engine for the maintained program. A view's rows are numbered by their places.
// None has lineage, since that of a group would cost its size at each change: see lineage_of.
TablePtr start_view(const MaintainedProgram& maintained, ir::RelationId view, Engine& engine, const Context& context);

// `changes` holds those of all that it reads. A row that is made from the same rows as before, or is the same group,
// keeps its number. `earlier` is the maintained program that gave the stored rows, if the clock has moved since.
Change update_view(const MaintainedProgram& maintained, ir::RelationId view, StoredRelations stored,
                   const Changes& changes, const Context& context, const ir::Program* earlier = nullptr);

// The numbers of the stored rows that these stored rows of a view were made from. `rows` has all the columns.
Lineage lineage_of(const MaintainedProgram& maintained, ir::RelationId view, const Table& rows, StoredRelations stored,
                   const Context& context);

// For `explain`: how a workspace keeps the rule up to date, or why it evaluates it afresh.
std::string maintenance_of(const ir::Rule& rule, const ir::Program& program, bool reads_clock);

}  // namespace limno
