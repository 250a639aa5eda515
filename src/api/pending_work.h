#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "report/check_report.h"
#include "workspace/workspace.h"

namespace limno {

// Compares the rules files with the stored texts, and the source files' sizes and times with those that were read.
PendingWork find_pending(const Workspace& workspace);

// Such as "pending: rule a (new), source t (changed data)". Nothing if no rule or source is.
std::optional<std::string> pending_remark(const PendingWork& pending);

// For a job that goes by the stored rows: remarks on the first source file that has changed, if any has.
void remark_on_changed_data(const Workspace& workspace, const std::filesystem::path& folder, Report& report);

}  // namespace limno
