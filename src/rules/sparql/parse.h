#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rules/sparql/syntax.h"
#include "table/graph.h"

namespace limno::sparql {

// What holds before a query's own BASE and PREFIX. rdf:, rdfs:, owl: and xsd: need no declaration.
struct Prologue {
  std::string base;              // with none, a relative IRI stays as it is written
  std::vector<Prefix> prefixes;  // the first of each name counts
};

// Throws Error, pointing into the text, at the first mistake and at anything that is not SELECT.
Query parse_query(SourceText text, const Prologue& prologue = {});

// The same for a query that stands at `where` in a file.
Query parse_query(std::string_view text, const SourceRange& where, const Prologue& prologue = {});

}  // namespace limno::sparql
