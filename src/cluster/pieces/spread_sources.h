#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cluster/pieces/relation.h"
#include "io/source.h"

namespace limno::cluster {

struct SourceOrder {
  SourceSpec spec;  // with a reading, its columns may be only some of those
  ColumnChoice columns;
  std::int64_t key = 0;  // for its pieces
};

struct SpreadSource {
  std::optional<Diagnostic> error;  // if it is set, all else but the shape's name is not
  Relation relation;
  std::int64_t key = 0;  // of the relation's pieces
  std::vector<SourceNote> notes;
  std::uint64_t bad_rows = 0, misfits = 0;
  std::optional<BrokenRow> first_broken;  // without its text
};

// Reads each on the executors, from its files or else from the cluster's frame of that location, with the types, notes
// and row numbers of read_source. All are read in one step. A source takes another if its portions inferred types that
// differ in more than their scale or if a slice of a file could not be read alone, and a graph takes one for repeats.
std::vector<SpreadSource> spread_sources(Cluster& cluster, std::span<const SourceOrder> orders, const Context& context);

}  // namespace limno::cluster
