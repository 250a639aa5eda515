#pragma once

#include <filesystem>

#include "api/run_job.h"
#include "discover/discovery.h"
#include "limno/discover.h"

// What `discover` shares with proposals.
namespace limno {

// Throws Error for an option that is out of range.
discovery::Settings discovery_settings(const DiscoverOptions& options);

// Gives the subject its known statements and its services. `known` ends a line, and its paths start from `base`.
void stand_beside(const SourceText& known, const std::filesystem::path& base, const Job& job,
                  discovery::Subject& subject);

}  // namespace limno
