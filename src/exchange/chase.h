#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exchange/instance.h"
#include "table/table.h"

namespace limno::warehouse {

// Why a fact or a value is there.
struct Derivation {
  std::vector<std::string> maps;  // the one that made it first, then those that made what it was made from
  std::vector<RowRef> rows;       // the first few rows of sources and views behind it, each once
  bool more_rows = false;
};

// Any thread may read it.
class Provenance {
 public:
  virtual ~Provenance() = default;
  // `origin` is from Facts::origins. Facts that a key merged into it are behind it too.
  virtual Derivation behind(ir::TargetId target, RowId origin, std::size_t most_rows) const = 0;
};

// Two constants that a key or a map equates. A null counts as one, since it is a value that was copied.
// The chase goes on with `kept`, which came first: maps fire in their order, and each in the order of its rows.
struct SourceConflict {
  std::string dependency;  // the map's name; empty for the target's key
  ir::TargetId target = 0;
  ColumnId column = 0;
  std::vector<Term> key;  // of the fact, for a key's conflict
  Term kept = null_term, dropped = null_term;
  Derivation kept_from, dropped_from;
};

struct Chased {
  Instance instance;  // no fact is there twice, and their order does not depend on the number of threads
  std::shared_ptr<const Provenance> provenance;
  std::vector<SourceConflict> conflicts;
  bool finished = true;  // false when the step limit stopped it
};

// The universal solution. `sources` is as for an Engine on mapping.program; the real targets in it are not read.
// A step is one new fact. A mapping with a cycle needs `most_steps`, and without it the cycle is thrown as an Error.
Chased chase(const ir::Mapping& mapping, std::vector<TablePtr> sources, Constants& constants,
             std::optional<std::uint64_t> most_steps, const Context& context);

}  // namespace limno::warehouse
