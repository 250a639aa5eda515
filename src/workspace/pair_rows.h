#pragma once

#include "workspace/merge_rows.h"

namespace limno {

// A row that the files held.
struct FormerRow {
  RowId number = 0;
  RowId stored = no_row, aside = no_row;  // its places in those tables
  RowId fresh = no_row;                   // the row that it is now
  bool same_values = false;               // the file's, then and now
};

struct PairedRows {
  Buffer<FormerRow> former;
  Buffer<RowId> others;  // for each fresh row, its place among the inputs' others, or no_row
};

// Finds which fresh row each former one is: by all its values, and failing that by its key.
PairedRows pair_rows(const MergeInputs& inputs, const Context& context);

}  // namespace limno
