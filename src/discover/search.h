#pragma once

#include "discover/discovery.h"

namespace limno::discovery {

// Of a source that is no graph, and has rows and columns.
MinedTable sample_table(const NamedTable& source, std::uint64_t seed, const Context& context);

// Samples the sources and runs the miners, in two rounds. What cut the search short goes into `findings`.
Candidates search(const Subject& subject, const Settings& settings, Budget::Clock::time_point deadline,
                  const Context& context, Findings& findings);

}  // namespace limno::discovery
