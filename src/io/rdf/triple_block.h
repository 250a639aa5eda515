#pragma once

#include <cstdint>
#include <vector>

#include "table/dictionary.h"
#include "table/graph.h"

namespace limno::rdf {

struct CodedStatement {
  std::uint32_t subject, predicate, object, graph;
  std::uint64_t line;
};

// Consecutive statements with dictionaries of their own, which are small enough to be filled in cache.
struct TripleBlock {
  DictionaryPtr nodes, predicates, graphs;  // the default graph's name is empty
  Buffer<CodedStatement> statements;
  std::uint64_t lines_before = 0;  // to be added to each statement's line
};

struct FileGraph {
  std::vector<TripleBlock> blocks;
  std::vector<Prefix> prefixes;
};

}  // namespace limno::rdf
