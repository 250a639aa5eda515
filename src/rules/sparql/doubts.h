#pragma once

#include <string>
#include <vector>

#include "base/context.h"
#include "rules/sparql/syntax.h"
#include "table/table.h"

namespace limno::sparql {

struct Doubts {
  std::vector<std::string> texts;
  bool likely_typo = false;  // else they only tell of names that the data may rightly lack
};

// In SPARQL a misspelt name is no error: it just matches nothing, and a rule on the result passes. Each text follows
// the name of the view, and tells of one that seems to be why `solutions`, or a column of it, is empty.
Doubts find_doubts(const Query& query, const Table& graph, const Table& solutions, const Context& context);

}  // namespace limno::sparql
