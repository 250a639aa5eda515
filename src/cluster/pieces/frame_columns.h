#pragma once

#include <string>
#include <vector>

#include "io/portions.h"
#include "limno/unstable/cluster.h"

namespace limno::cluster {

// What the schema of a DataFrame says of it as a source.
struct FrameColumns {
  PortionRead no_rows;              // with all its columns
  std::vector<std::string> fields;  // its own top-level ones that hold a wanted column
  std::vector<std::string> names;   // of the source's columns that those fields give
};

// The frame is the one at the spec's location.
FrameColumns frame_columns(Cluster& cluster, const ReadRequest& request);

}  // namespace limno::cluster
