#pragma once

#include <cstdint>
#include <vector>

#include "table/dictionary.h"
#include "table/graph.h"

namespace limno::rdf {

// So few that the codes of their subjects and objects fit 16 bits.
constexpr std::size_t block_statements = std::size_t{1} << 14U;
using BlockCode = std::uint16_t;

struct CodedStatement {
  BlockCode subject, predicate, object, graph;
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
