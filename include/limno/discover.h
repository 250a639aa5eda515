#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct DiscoverOptions {
  // Tables and graphs. A folder with no name of its own gives a source for each different table in it.
  std::vector<Data> data;
  std::filesystem::path output;  // the rules file to write

  // A rules file for the output to include. Its sources are searched too, its models tried, and its rules not repeated.
  std::filesystem::path rules;

  std::vector<std::string> with;         // source options for `data`, as in a rules file
  std::vector<std::string> kinds;        // such as "key" or "key,dependency"; none for all
  std::optional<std::size_t> top;        // the most rules to write
  std::optional<double> min_confidence;  // above 0 and at most 1; by default 0.9, or less where the evidence is strong
  std::optional<double> seconds;         // for the search and the verification; by default 60
  std::optional<std::size_t> seed;       // by default 0
  JobOptions job;
};

// Finds the rules that the data mostly obeys, and writes them as a rules file that runs as it is.
LIMNO_API Result discover(const DiscoverOptions& options);

}  // namespace limno
