#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "limno/result.h"

namespace limno {

struct QueryOptions {
  std::vector<Data> data;         // each is a graph
  std::string sparql;             // a SELECT query, or @ and the path of a file that holds one
  std::filesystem::path output;   // .csv, .jsonl or .parquet; may be empty
  std::vector<std::string> with;  // source options for all the data, as a rules file gives them
  JobOptions job;
};

// Runs a query over the union of some graphs. The result's JSON is in the SPARQL 1.1 format, and so the result holds
// every solution.
LIMNO_API Result query(const QueryOptions& options);

}  // namespace limno
