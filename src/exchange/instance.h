#pragma once

#include <cstddef>
#include <vector>

#include "exchange/terms.h"
#include "rules/mapping.h"
#include "table/row.h"

namespace limno::warehouse {

// The rows of one target, a column at a time.
struct Facts {
  std::size_t size = 0;
  std::vector<Buffer<Term>> columns;
  Buffer<RowId> origins;  // what Provenance calls each fact; empty for the rows of a real table
};

struct Instance {
  std::vector<Facts> targets;  // as the mapping's
  Unknown unknowns = 0;        // all are below this; not all need occur
};

struct FactRef {
  ir::TargetId target = 0;
  RowId row = 0;

  auto operator<=>(const FactRef&) const = default;
};

}  // namespace limno::warehouse
