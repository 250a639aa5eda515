#pragma once

#include <memory>

#include "cluster/pieces/shape.h"
#include "io/reading.h"
#include "limno/unstable/cluster.h"

namespace limno::cluster {

// A source or view whose rows lie on the executors.
struct Relation {
  Shape shape;
  // Each record is a piece for decode_piece, with all of shape.columns and at least one row, and its key is the
  // relation's number in the program. Each row is in one. What it is made from is kept, so it is cheap to use again.
  Dataset pieces;
  ReadingPtr reading;  // of a source: the types that its parts agreed on
};

// Tasks give what the driver is to know under this key and higher ones, beside their pieces.
constexpr std::int64_t first_survey_key = std::int64_t{1} << 40U;

inline Dataset pieces_in(Cluster& cluster, Dataset both) { return cluster.between(both, 0, first_survey_key - 1); }
inline Dataset surveys_in(Cluster& cluster, Dataset both) { return cluster.between(both, first_survey_key, INT64_MAX); }

}  // namespace limno::cluster
