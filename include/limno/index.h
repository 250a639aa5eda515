#pragma once

#include <filesystem>

#include "limno/result.h"

namespace limno {

struct IndexOptions {
  std::filesystem::path lake;    // a folder of tables
  std::filesystem::path output;  // the index: a folder of its own, which is made if need be
  JobOptions job;
};

// Builds the join index of a lake, or brings it up to date. A file that cannot be read is listed, and is no error.
LIMNO_API Result index(const IndexOptions& options);

}  // namespace limno
