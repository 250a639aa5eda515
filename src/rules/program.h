#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/expr.h"

// What every syntax lowers to, and all that the engine knows of rules.
namespace limno::ir {

// One `select` of a view.
struct Select {
  Query from;
  bool grouped = false;  // it has `group by` or an aggregate; with no keys, all answers are one group
  Exprs group_by;
  Exprs outputs;  // as the view's schema, in its types. When grouped: keys, aggregates, and expressions of those.
  bool distinct = false;
};

struct Derivation;

// A source, or a view: either selects, which are joined by `union all`, or a derivation (derivation.h).
// A view reads only earlier relations.
struct Relation {
  std::string name;
  Schema schema;
  std::vector<Select> selects;
  std::shared_ptr<const Derivation> derivation;

  bool is_source() const { return selects.empty() && !derivation; }
};

enum class Form : std::uint8_t {
  implication,
  denial,
  whole_table,
  unique,
  required,
  determines,
  references,
  columns,
  periods,
};

enum class RuleKind : std::uint8_t { conflict, duplicate, mismatch };

// The rule says, in shorthand or not, that rows which agree on `key` agree on `dependent`; with no dependent columns,
// that no two rows agree on `key`. Its two atoms are of one relation, and `filter` is on the first.
struct Dependency {
  std::vector<ColumnId> key, dependent;
  Exprs filter;
};

struct Tolerance {
  Value amount;  // an integer or decimal
  bool percent = false;
};

struct Rule {
  std::string name, description;
  SourceRange where;
  Form form = Form::implication;
  RuleKind kind = RuleKind::conflict;
  bool warn = false;
  std::optional<Tolerance> tolerance;

  Query premise;      // X
  Exprs consequence;  // Y, for people; the engine reads `breaches`

  // A violation is an answer of `premise` that meets all the conditions of one breach. No answer meets two.
  // Most rules have one: nothing for `never`, else that Y fails.
  struct Breach {
    std::string label;  // such as "overlap", where there are several
    Exprs conditions;
  };
  std::vector<Breach> breaches;

  std::optional<Dependency> dependency;
  std::vector<std::string> schema_findings;  // of a `columns` rule, such as a missing column; each is one violation
};

struct Program {
  std::vector<Relation> relations;
  std::vector<Rule> rules;  // those that could be bound
};

}  // namespace limno::ir
