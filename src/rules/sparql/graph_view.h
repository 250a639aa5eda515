#pragma once

#include <string>

#include "rules/sparql/syntax.h"
#include "rules/syntax.h"

namespace limno::syntax {

// `sparql a, b { … }`.
struct GraphView {
  Names sources;
  std::string text;     // what stands between the braces
  SourceRange where;    // of `text`
  sparql::Query query;  // parsed last, when all prefixes are known; empty if the view has a mistake
};

}  // namespace limno::syntax
