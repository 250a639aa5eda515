#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct PredictOptions {
  std::filesystem::path pipeline;  // as `augment` saved it
  Data data;
  std::filesystem::path output;    // .csv, .jsonl or .parquet
  std::filesystem::path features;  // gets the inputs of the model, to fit another on; one of the two files is needed
  std::filesystem::path lake;      // empty for where it was when the pipeline was saved
  std::vector<std::string> with;   // source options as a rules file gives them, such as `delimiter = ";"`
  JobOptions job;
};

// Writes the rows of `data` with a column `prediction`, and for classes a column `probability_CLASS` for each.
LIMNO_API Result predict(const PredictOptions& options);

}  // namespace limno
