#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lake/index/manifest.h"

namespace limno::lake {

struct Refreshed {
  std::uint64_t tables = 0, columns = 0;  // in the index
  std::uint64_t read = 0, removed = 0;    // tables, by this refresh
  std::uint64_t bytes = 0;                // of the segments
  std::vector<Omission> omissions;        // all, in order of path
  std::vector<std::string> remarks;
};

// Makes the index, or brings it up to date. Until it returns, and if it throws, readers see the index as it was.
Refreshed refresh_index(const std::filesystem::path& lake, const std::filesystem::path& index, const Context& context);

}  // namespace limno::lake
