#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "table/value.h"

// The files of a ChaseBench scenario, as they were written.
namespace limno::importer::chasebench {

struct Attribute {
  std::string name;
  Kind kind = Kind::text;
};

struct RelationSchema {
  std::string name;
  std::vector<Attribute> attributes;
};

struct Argument {
  std::string text;  // with no question mark or quotes
  bool is_variable = false;
};

struct Atom {
  std::string relation;
  std::vector<Argument> arguments;
};

struct Equality {
  Argument left, right;
};

struct Dependency {
  std::size_t line = 0;
  std::vector<Atom> body, head;
  std::vector<Equality> equalities;  // in place of a head
  std::string mistake;               // why it could not be read, if so
};

// Throws an Error that names `file` and the line.
std::vector<RelationSchema> parse_schema(std::string_view text, const std::string& file);

std::vector<Dependency> parse_dependencies(std::string_view text);

}  // namespace limno::importer::chasebench
