#pragma once

#include <vector>

#include "api/loaded_rules.h"
#include "report/check_report.h"

namespace limno {

// For a job that does not judge its sources. What would make one warn or fail in a check is added to the remarks.
std::vector<SourceReport> describe_sources(const LoadedRules& loaded, Report& report);

}  // namespace limno
