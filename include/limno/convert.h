#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct ConvertOptions {
  Data data;
  std::filesystem::path output;   // .csv, .jsonl or .parquet; for a graph also .nt or .nq
  std::vector<std::string> with;  // source options as a rules file gives them, such as `delimiter = ";"`
  JobOptions job;
};

// Writes a table as Limno reads it.
LIMNO_API Result convert(const ConvertOptions& options);

}  // namespace limno
