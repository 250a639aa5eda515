#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct TabulateOptions {
  std::vector<Data> data;        // graphs, which are taken as one
  std::filesystem::path output;  // the folder for the CSV files; it is required

  // "binary" for a table of each predicate, or "class" for a wide table of each class. By default it is "binary",
  // unless `subtables` is set.
  std::string shape;
  bool subtables = false;               // also write each two and three columns of a class's table
  std::optional<std::size_t> min_rows;  // write no smaller table; by default 100 for sub-tables, and 1 for the others

  std::vector<std::string> with;  // source options as a rules file gives them, such as `base = "http://example.org/"`
  JobOptions job;
};

// Turns graphs into a lake of tables. After any error, nothing is written.
LIMNO_API Result tabulate(const TabulateOptions& options);

}  // namespace limno
