#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "learn/predictor.h"
#include "table/table.h"

namespace limno::lake {

// The base table as something to learn. Every column has a cell for each of its rows.
struct Task {
  std::vector<ColumnPtr> key;
  std::vector<std::string> names;    // of `columns`
  std::vector<ColumnPtr> columns;    // those to learn from
  std::vector<std::string> ignored;  // the names of those that must not be learnt from
  learn::Labels labels;              // NaN for a row with no target
  Buffer<RowId> groups;              // rows that share the key's first column, in its normal form, share a group

  std::vector<std::string> classes;  // by number; empty for a regression
  Buffer<RowId> rows;                // those that have a target
  std::size_t keys = 0;              // their groups
};

enum class TaskKind : std::uint8_t { regression, classification };

struct TaskColumns {
  std::vector<ColumnId> key;
  ColumnId target = 0;
  std::vector<ColumnId> ignored;
  std::optional<TaskKind> kind;  // by default, texts and any two values are classes
};

// The key's first column only names a row, so it is not learnt from. Throws Error for a target that is missing or
// constant, or has too few keys or too many classes. Lesser flaws are added to `remarks`.
Task make_task(const Table& table, const TaskColumns& columns, std::vector<std::string>& remarks,
               const Context& context);

}  // namespace limno::lake
