#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/column.h"
#include "table/lineage.h"
#include "table/schema.h"

namespace limno {

struct GraphFacts;

// A source or view in memory. It is never changed once it is shared, so any thread may read it.
struct Table {
  std::string name;
  std::size_t rows = 0;
  Schema schema;                   // every column; of one that was not read, only the name is known
  std::vector<ColumnPtr> columns;  // as `schema`; null where a column was not read
  Origins origins;                 // sources
  std::optional<Lineage> lineage;  // views

  std::shared_ptr<const GraphFacts> graph;  // set when the rows are triples (graph.h)
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace limno
