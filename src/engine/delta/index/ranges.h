#pragma once

#include "engine/delta/index/lookup.h"
#include "engine/delta/index/reader.h"

namespace limno::probing {

// Codes from `least` to `most`; none if those cross.
struct Range {
  std::uint64_t least = 0, most = UINT64_MAX;
};

// The limits of a lookup, as codes of one run's index.
struct CodedLimits {
  CodedLimits(const Lookup& lookup, const IndexReader& index);

  struct Dimension {
    std::size_t place = 0;  // in IndexSpec::ordered
    Operand operand;
    std::uint64_t wanted = 0;  // the zone flags of the cells that meet any probe
    Buffer<Range> ranges;      // for each probe of all the batches
  };
  std::vector<Dimension> dimensions;  // in the order of their operands

  // Where a limit is a difference, a row must also be in one of these ranges.
  std::size_t differing = 0;  // in `dimensions`
  Buffer<Range> below, above;
};

}  // namespace limno::probing
