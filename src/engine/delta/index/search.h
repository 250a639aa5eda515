#pragma once

#include "engine/delta/index/ranges.h"

namespace limno::probing {

// Some or all of a group's records, and the probes that have its hash.
struct Visit {
  Group group;
  std::span<const std::uint64_t> probes;  // each one's place among the ranges is in the low 32 bits
};

// Appends the records that meet a probe, each once and in order. The work is bounded by a multiple of the records and
// probes, not their product: where probes are too tangled for that, it appends records untested.
void search(const IndexReader& index, const CodedLimits& limits, std::span<const Visit> visits, Buffer<Record>& found);

}  // namespace limno::probing
