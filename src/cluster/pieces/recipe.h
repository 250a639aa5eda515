#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/pieces/shape.h"
#include "rules/bind.h"

// How a task comes by the driver's program: it binds the same texts to the same schemas.
namespace limno::cluster {

struct Recipe {
  std::vector<SourceText> texts;
  std::string folder;              // the driver's working one, from which the paths of models start
  std::vector<std::string> rules;  // the names of those that were chosen, maps too
  bool checks_maps = true;
  Value now;
  std::vector<std::pair<std::string, std::optional<Schema>>> schemas;
  std::vector<Shape> shapes;  // as the program's relations; of one that was not made, only the name and schema
  std::vector<Prefix> prefixes;
  std::size_t bound_rules = 0;
};

std::string to_bytes(const Recipe& recipe);

// With the numbers of relations, rules and variables that the driver has.
struct TaskProgram {
  BoundProgram bound;
  std::vector<Shape> shapes;
  std::vector<Prefix> prefixes;  // as LoadedRules::prefixes
  Value now;

  const ir::Program& program() const { return bound.program; }
};

// `bytes` are from to_bytes. Throws Error if a rule cannot be bound here, as when a model is not on this machine.
std::shared_ptr<const TaskProgram> rebuild_program(std::string_view bytes, const Context& context);

}  // namespace limno::cluster
