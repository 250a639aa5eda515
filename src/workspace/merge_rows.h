#pragma once

#include <span>
#include <string>
#include <vector>

#include "workspace/ledger.h"

// The three-way merge of what some files held, what they hold now, and what updates have made of their rows.
namespace limno {

// The tables have one schema and are never null. All but `fresh` have rising numbers.
struct MergeInputs {
  TablePtr fresh;                  // what the files hold now
  std::span<const RowId> numbers;  // of the rows that they held, in their order
  TablePtr stored;                 // those rows as they are, less the deleted ones
  TablePtr aside;                  // the files' versions of rows that updates have met; there may be others too
  TablePtr others;                 // further stored rows that a new row is, if it has their key
  std::span<const NumberRun> of_other_files;
  std::vector<ColumnId> key;  // may be empty
  RowId next_number = 0;
};

struct MergeOutcome {
  std::uint64_t added = 0, changed = 0, removed = 0;  // rows that only moved are not counted
  std::uint64_t conflicts = 0;
  std::vector<std::string> first_conflicts;
};

struct MergedRows {
  Change change, aside;
  Buffer<RowId> numbers;  // for each fresh row; no_row for a triple that another file has
  MergeOutcome outcome;
};

MergedRows merge_rows(const MergeInputs& inputs, const Context& context);

// Whether two cells are written alike, and so have one value.
bool are_written_alike(const Column& a, RowId row_a, const Column& b, RowId row_b);

}  // namespace limno
