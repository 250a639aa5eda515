#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "api/loaded_rules.h"
#include "repair/suspects.h"
#include "report/check_report.h"
#include "workspace/workspace.h"

namespace limno {

// The pairs of atoms whose rows a rule on duplicates takes for one thing, in both orders. None for another rule.
std::vector<std::pair<std::size_t, std::size_t>> paired_atoms(const ir::Rule& rule);

// A workspace's current rows as `suspects` and `repair` take them, and what its standing decisions say of them.
struct ReviewedWorkspace {
  // Reads no source. Throws Error if any `data` is given. `job` must outlive it.
  ReviewedWorkspace(const std::filesystem::path& folder, std::span<const Data> data, std::span<const std::string> only,
                    const Job& job, Report& report);

  Workspace workspace;
  RulesFile file;
  LoadedRules loaded;  // its sources are as the workspace's
  std::vector<SourceReport> sources;

  std::vector<blame::Cell> kept;
  std::set<blame::Cell> edited;  // that still have the value that they were given
  // The rules with rejected pairs left out, if there are any.
  std::optional<ir::Program> without_rejected;
};

bool is_workspace(const std::filesystem::path& rules);

}  // namespace limno
