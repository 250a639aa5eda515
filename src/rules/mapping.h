#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "rules/program.h"

// What `target` and `map` statements lower to for the chase. As checks of real data, maps are ordinary rules.
namespace limno::ir {

using TargetId = std::uint32_t;  // an index in Mapping::targets

struct TargetColumn {
  bool open = false;  // it can hold unknowns
  // The cell of the real table, which is variable 0, in the column's type. Null where the target has no data.
  ExprPtr real;
  // Paired values are equal when they differ by no more than this: a number, or a duration for moments.
  std::optional<Tolerance> tolerance;
};

struct Target {
  std::string name;
  SourceRange where;
  RelationId relation = 0;            // in Mapping::program, which has its columns' names and types
  std::vector<TargetColumn> columns;  // as that schema
  std::vector<ColumnId> key;          // empty where it has none
  std::optional<ColumnId> id;         // its surrogate id
  bool has_data = false;
  Exprs scope;  // on the real table, which is variable 0
};

// What one column of a new fact gets.
struct Slot {
  // Over the left side, in the column's type. One that reads an open column is that column and nothing more.
  ExprPtr value;
  std::uint32_t unknown = 0;  // with no `value`: which of the map's unknowns
};

struct FactPattern {
  TargetId target = 0;
  std::vector<Slot> slots;  // as the target's columns
};

// Both are over the left side and of one type. One that reads an open column is that column and nothing more.
struct Equation {
  ExprPtr left, right;
};

// It has facts or equations. The dependencies that keys stand for are not among the maps.
struct Map {
  std::string name;
  SourceRange where;
  // A condition that reads an open column is `equal`, with that column alone on its side.
  Query left;
  std::vector<FactPattern> facts;
  std::uint32_t unknowns = 0;  // made afresh for each match
  std::vector<Equation> equations;
  bool reads_targets = false;  // so it is a dependency that the real warehouse must satisfy too
};

struct Mapping {
  // The relations of the file's program under the same ids, except that a target has the types of the chased facts.
  // Targets with no data come after them. It has no rules.
  Program program;
  std::vector<Target> targets;
  std::vector<Map> maps;
  // Set unless the maps are weakly acyclic: it names a cycle through which unknowns could be made without end.
  std::optional<Diagnostic> cycle;
};

}  // namespace limno::ir
