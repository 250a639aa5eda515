#pragma once

#include <vector>

#include "report/check_report.h"
#include "workspace/workspace.h"

namespace limno {

// What the full check of a new workspace found for a rule. It says more than the stored state can.
struct CheckedRule {
  Detection detection;
  std::vector<ShownCells> computed;  // as the examples, or empty
};

// Fills in the report's sources and rules, from the stored state or else from `checked`, which is as the rules.
// A rule that cannot be described adds its error to the report.
void describe_workspace(const Workspace& workspace, std::size_t examples, const Context& context, CheckReport& report,
                        std::vector<CheckedRule> checked = {});

}  // namespace limno
