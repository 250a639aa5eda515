#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/source.h"
#include "match/model.h"
#include "rules/program.h"

// A rules file as it was written. No name in it has been looked up.
namespace limno::syntax {

// Past these a statement is refused.
constexpr std::size_t max_depth = 200;     // of an expression, and of views on views
constexpr std::size_t max_variables = 32;  // of a rule or a select, subqueries included
constexpr std::size_t max_include_depth = 64;
constexpr std::size_t max_terms = 1'000'000;  // values and operators of a rule or view
constexpr std::size_t max_file_bytes = std::size_t{64} << 20U;

struct Name {
  std::string text;
  SourceRange where;
};
using Names = std::vector<Name>;

enum class Node : std::uint8_t {
  literal,    // `value`; `name` is its spelling
  interval,   // `value` times the unit in `name`, which is singular: "day"
  word,       // `name` alone: a variable, or a column where only one table is in sight
  column,     // `name`.`member`
  list,       // `name`[…]; `args` are its columns
  operation,  // `op` on `args`; `in` and `case` order them as the IR does
  between,    // value, low, high
  case_of,    // `case x when`: x, value, result, value, result, …, otherwise
  cast,       // to `kind`
  is_type,    // tests for `kind`
  call,       // the function `name`, in lower case. For `same`, an `op` of same_value asks about clusters.
  subquery,   // `op` is exists or an aggregate; `args` holds its value, if any. With no atoms it is over a group.
};

struct Atom {
  Name relation, variable;
};

struct Expr;

struct Query {
  std::vector<Atom> atoms;
  std::vector<Expr> conditions;
};

struct Expr {
  Node node = Node::literal;
  ir::Op op = ir::Op::literal;
  Name name, member;
  Value value;
  Kind kind = Kind::text;
  std::vector<Expr> args;
  Query query;
  SourceRange where;
  std::uint32_t depth = 1;
};

struct ColumnDeclaration {
  Name name;
  std::optional<Kind> kind;
  std::string format;
};

// Which of an entity's values its golden record takes in one column.
struct Keep {
  enum class Choice : std::uint8_t { commonest, longest, shortest, first, latest, earliest };

  Name column;
  Choice choice = Choice::commonest;
  std::optional<Name> by;  // what is latest or earliest; the column itself where there is none
};

// How far the values of one column of a target may be from those expected.
struct ColumnTolerance {
  Name column;
  Expr amount;  // a number or an interval
  bool percent = false;
};

// What a `target` statement has beyond a `source` statement.
struct Target {
  Names columns;  // empty where they are those of its data
  std::optional<Name> id;
  std::optional<Expr> scope;
  std::vector<ColumnTolerance> tolerances;
};

// Each statement holds its own mistakes. One that has any may be incomplete, but keeps its name.
struct Source {
  Name name;
  SourceSpec spec;  // ${…} is not yet replaced
  Names key;
  std::optional<Name> entity;
  std::vector<Keep> keep;
  std::optional<Target> target;  // to rules and views, a target is the source of its real data
  std::vector<Diagnostic> mistakes;
};

struct Model {
  Name name;
  ModelSpec spec;
  std::vector<Diagnostic> mistakes;
};

struct Select {
  struct Output {
    Expr value;
    Name name;
  };
  bool distinct = false;
  std::vector<Output> outputs;
  Query from;
  std::vector<Expr> group_by;
  SourceRange where;
};

struct GraphView;

struct View {
  Name name;
  std::vector<Select> selects;
  std::shared_ptr<const GraphView> graph;  // of a `sparql` view, which has no selects (sparql/graph_view.h)
  std::vector<Diagnostic> mistakes;
};

// The body of `unique`, `required`, `determines`, `references`, `columns` and `periods`.
struct Shorthand {
  Name table;
  std::vector<ColumnDeclaration> columns;
  Name parent;   // of `references`
  Names others;  // the dependent columns, the parent's, or those after `per`
  std::optional<Expr> filter;
  bool only = false, inclusive = false, allow_gaps = false;
};

struct Rule {
  Name name;
  std::string description;
  bool warn = false;
  std::optional<ir::Tolerance> tolerance;
  ir::Form form = ir::Form::implication;
  Query premise;
  std::vector<Expr> consequence;
  Shorthand shorthand;
  bool is_target_key = false;  // no `rule` statement made it
  std::vector<Diagnostic> mistakes;
};

struct Map {
  Name name;
  std::string description;
  bool warn = false;  // this and the tolerance are for the map as a check
  std::optional<ir::Tolerance> tolerance;
  Query left, right;
  std::vector<Diagnostic> mistakes;
};

// With all that it includes, in the order read.
struct File {
  std::vector<Source> sources;
  std::vector<Model> models;
  std::vector<View> views;
  std::vector<Rule> rules;
  std::vector<Map> maps;
  bool checks_maps = true;           // the maps are also wanted as checks of the real targets
  std::vector<Diagnostic> mistakes;  // those that belong to no statement above
};

// Visits `expr` and all below it, parents first.
void walk(const Expr& expr, const std::function<void(const Expr&)>& visit);

// Every mention of a source or view, subqueries included.
Names relations_named(const Rule& rule);
Names relations_named(const View& view);
Names relations_named(const Map& map);

}  // namespace limno::syntax
