#pragma once

#include <map>
#include <string>
#include <vector>

#include "rules/sparql/lower_expression.h"
#include "rules/sparql/lower_triples.h"

namespace limno::sparql {

// Lowers one query. Groups are in lower_group.cpp, and SELECT with its modifiers is in lower.cpp.
class QueryLowering {
 public:
  QueryLowering(const Query& query, ir::RelationId graph, const GraphFacts& facts, ir::Program& program, Value now);

  Stored result();

 private:
  using Filters = std::vector<const Expr*>;

  Solutions group(const Group& group, const Scope& scope);
  // With `early`, the filters that can be applied before the end are, and leave `filters`.
  Solutions elements(const Group& group, Filters& filters, bool early, const Scope& scope);
  Solutions operand(const Element& element, const Scope& scope);
  Solutions graph(const Element& element, const Scope& scope);
  Block values(const Values& values, const Scope& scope);
  Solutions optional(Block left, const Group& pattern, const Scope& scope);
  Block minus(Block left, const Group& pattern, const Scope& scope);
  Block extend(Block block, const std::string& variable, const Expr& value, const Scope& scope);
  Solutions filter(Solutions solutions, const Filters& filters, const Scope& scope);
  void add_filter(Block& block, const Expr& filter, const Scope& scope);
  ir::ExprPtr exists(const Group& pattern, const Scope& scope);
  // It refers to its arguments.
  ExpressionScope expressions(const Block& block, const Scope& scope);

  Solutions subquery(const Select& select, const Scope& scope);
  Solutions unordered(const Select& select, const Scope& scope);
  Solutions aggregate(const Select& select, Block block, const Scope& scope);
  Stored modified(const Select& select, Solutions solutions, const Scope& scope);

  const Query& query_;
  Store store_;
  TripleLowering triples_;
  Value now_;
  std::map<const Expr*, std::string> aggregates_;  // the hidden variable that holds each
};

}  // namespace limno::sparql
