#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/context.h"

namespace limno {

struct ImportOptions {
  std::optional<std::string> table;  // the source that HoloClean constraints or SHACL shapes are about
  std::filesystem::path folder;      // where the rules file will be; paths of sources are written relative to it
};

// A clause of the input that the rules do not enforce.
struct SkippedClause {
  std::string file;
  std::string clause;  // where it is: "line 3", "orders.total: quality[0]"
  std::string reason;
};

struct ImportedRules {
  std::string text;  // a rules file
  std::size_t rules = 0;
  std::vector<SkippedClause> skipped;
  std::vector<std::filesystem::path> inputs;  // the files of the folders that were imported
};

// Translates HoloClean constraints, ODCS contracts, Frictionless packages, SHACL shapes and ChaseBench scenarios.
// Throws Error.
ImportedRules import_rules(std::span<const std::filesystem::path> files, const ImportOptions& options,
                           const Context& context);

}  // namespace limno
