#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "table/graph.h"

// A SPARQL 1.1 SELECT query as it was written, less its abbreviations. Every constant is a term as table/term.h spells
// it. The parser has checked the grammar's rules of scope, the number of arguments of each built-in function, and
// depth.
namespace limno::sparql {

constexpr std::size_t max_depth = 100;      // of groups, paths and expressions, all together
constexpr std::size_t max_patterns = 1000;  // triple patterns, steps of paths and other elements in one query

// A variable or a constant. A blank node, whether written or implied by […] or (…), is a hidden variable.
struct Node {
  bool is_variable = false;
  std::string text;  // a term, or a variable's name without its `?`
  SourceRange where;
};

// The name of a hidden variable starts with "_:", as no other can. `SELECT *` leaves it out.
inline bool is_hidden(const std::string& variable) { return variable.starts_with("_:"); }

struct Path {
  enum class Kind : std::uint8_t {
    link,          // `iri`
    inverse,       // of parts[0]
    sequence,      // of two or more parts
    alternative,   // of two or more parts
    zero_or_one,   // of parts[0]
    zero_or_more,  // of parts[0]
    one_or_more,   // of parts[0]
    negated,       // one step by any predicate but `parts`, each a link or the inverse of one. There may be none.
  };
  Kind kind = Kind::link;
  std::string iri;  // a term
  std::vector<Path> parts;
  SourceRange where;
};

struct Triple {
  Node subject, predicate, object;
  std::optional<Path> path;  // in place of `predicate`; never a bare link
};

struct Group;

struct Expr {
  enum class Kind : std::uint8_t {
    constant,  // the term in `name`
    variable,  // `name`
    // An operator or a built-in function, in lower case. The operators are "||" and "&&" (two or more args), "!", "=",
    // "!=", "<", "<=", ">", ">=", "*", "/", "+" and "-" (one arg or two), and "in" and "not in" (the value, then the
    // list). "uri" is given as "iri", and "isuri" as "isiri".
    call,
    iri_call,   // the function whose IRI is `name`, with no angle brackets: a cast, or an extension
    aggregate,  // "count" (no args for `*`), "sum", "min", "max", "avg", "sample" or "group_concat"
    exists,     // `pattern`. NOT EXISTS is "!" of it.
  };
  Kind kind = Kind::constant;
  std::string name;
  std::vector<Expr> args;
  bool distinct = false;        // of an aggregate
  std::string separator = " ";  // of group_concat, as plain text
  std::shared_ptr<const Group> pattern;
  SourceRange where;
};

struct Values {
  std::vector<Node> variables;
  std::vector<std::vector<std::optional<std::string>>> rows;  // terms; none for UNDEF
};

struct Select;

struct Element {
  enum class Kind : std::uint8_t {
    triples,       // `triples`: all that stand together
    group,         // groups[0]
    alternatives,  // the UNION of two or more `groups`
    optional,      // groups[0]
    minus,         // groups[0]
    graph,         // GRAPH `node` groups[0]
    filter,        // `expr`, where it was written; it applies to the whole group
    bind,          // `expr` AS `node`
    values,        // `values`
    select,        // `select`, which is then the only element of its group
  };
  Kind kind = Kind::triples;
  std::vector<Triple> triples;
  std::vector<Group> groups;
  Node node;
  Expr expr;
  Values values;
  std::shared_ptr<const Select> select;
  SourceRange where;
};

// What stands between braces, in order.
struct Group {
  std::vector<Element> elements;
  SourceRange where;
};

struct Select {
  struct Output {
    Node variable;
    std::optional<Expr> value;  // of (value AS ?variable)
  };
  struct GroupKey {
    Expr value;
    std::optional<Node> variable;  // of (value AS ?variable)
  };
  struct OrderKey {
    Expr value;
    bool descending = false;
  };

  bool distinct = false, reduced = false;
  bool star = false;            // `outputs` is then filled in with the variables in scope, in order of first sight
  std::vector<Output> outputs;  // no variable twice
  Group pattern;
  bool grouped = false;  // it has GROUP BY, or an aggregate in its outputs, HAVING or ORDER BY
  std::vector<GroupKey> group_by;
  std::vector<Expr> having;
  std::vector<OrderKey> order_by;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit;
  std::optional<Values> values;  // those after the modifiers
  SourceRange where;
};

struct Query {
  Select select;
  std::string base;              // for IRI(); empty if there is none
  std::vector<Prefix> prefixes;  // its own, then those that it was given
};

// The variables that a pattern may bind, in order of first sight and without the hidden ones.
std::vector<Node> variables_in_scope(const Group& group);

}  // namespace limno::sparql
