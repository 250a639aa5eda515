#pragma once

#include <string>
#include <vector>

#include "table/table.h"

// A graph is a table with a row for each distinct statement, in order of first sight, and four text columns of terms
// (term.h). Subjects and objects share one dictionary, so they join as they are. Predicates and graph names have small
// ones of their own, so the triples of a predicate are found by one scan of narrow codes.
namespace limno {

constexpr ColumnId subject_column = 0;
constexpr ColumnId predicate_column = 1;
constexpr ColumnId object_column = 2;
constexpr ColumnId graph_column = 3;  // null for a triple outside any named graph

struct Prefix {
  std::string name;  // without the colon
  std::string iri;
};

struct GraphFacts {
  std::vector<Prefix> prefixes;  // those that the files declare, the first of each name
  bool has_named_graphs = false;
  bool separate_graphs = false;  // the default graph is the triples with no graph name, rather than all of them
};

}  // namespace limno
