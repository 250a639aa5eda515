#pragma once

#include <filesystem>

#include "api/describe_findings.h"

namespace limno {

// Every finding, in the format of the extension.
void write_findings(const std::filesystem::path& path, const FindingDescriber& findings,
                    const std::vector<SourceReport>& sources, const Context& context);

}  // namespace limno
