#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct SearchOptions {
  std::filesystem::path index;
  Data data;                        // the base table
  std::string on;                   // its key: a column, or several with commas between; empty to have keys suggested
  std::string method;               // "exact" (the default), "minhash" or "hybrid"
  std::optional<std::size_t> top;   // the most candidates: by default 30, or 3 for each suggested key
  std::optional<double> threshold;  // the least containment; 0.2 by default
  bool literal = false;             // compare keys as they are written
  bool fuzzy = false;               // also match keys that are spelt a little differently
  std::vector<std::string> with;    // source options for `data`, as a rules file gives them
  JobOptions job;
};

// Finds the columns of an indexed lake that a table can be joined with. To find none is no error.
LIMNO_API Result search(const SearchOptions& options);

}  // namespace limno
