#pragma once

#include <string>
#include <vector>

#include "cluster/pieces/survey.h"
#include "cluster/task.h"

// The tasks that read sources. Each gives the pieces of a portion under one key, and its Survey under another.
namespace limno::cluster {

struct ReadOrder {
  SourceSpec spec;
  ColumnChoice columns;
  std::int64_t piece_key = 0, survey_key = 0;
};

void wire_fields(auto& wire, WireOf<ReadOrder> auto& o) { wire(o.spec, o.columns, o.piece_key, o.survey_key); }

// For records whose keys are the numbers of portions and whose bytes are FilePortions.
// A source with `as = "graph"` is one portion, whatever that holds.
std::string read_files_task(const ReadOrder& order);
void read_file_portions(Task& task);

// For a frame's partitions, of which the first is portion 1. `names` are for the columns of its batches.
std::string read_frame_task(const ReadOrder& order, const std::vector<std::string>& names);
void read_frame_partition(Task& task);

// Gives each record a new key.
std::string rekey_task(std::int64_t key);
void rekey_records(Task& task);

// Gives the pieces of a source in a form that needs no Shape::portions.
std::string settle_task(const Shape& shape);
void settle_pieces(Task& task);

}  // namespace limno::cluster
