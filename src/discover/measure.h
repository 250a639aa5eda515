#pragma once

#include <map>
#include <string>

#include "engine/engine.h"

namespace limno::discovery {

struct Measures {
  std::uint64_t support = 0;     // the rows that the rule has something to say about
  std::uint64_t exceptions = 0;  // the rows that would have to change for it to hold
  double confidence = 1;         // one less the exceptions' share of the support, summed over the rule's tables
  Count violations = 0;
};

// Verifies rules on whole tables.
class Measurer {
 public:
  Measurer(const ir::Program& program, Engine& engine) : program_(program), engine_(engine) {}

  Measures measure(const ir::Rule& rule);

 private:
  using Rows = std::map<ir::RelationId, std::uint64_t>;

  Rows covered_rows(const ir::Rule& rule);
  Rows rows_in_answers(const ir::Query& query);
  Rows rows_to_change(const ir::Rule& rule, const Detection& detection, const Rows& covered);

  const ir::Program& program_;
  Engine& engine_;
  std::map<std::string, Rows> known_scopes_;  // many rules share a key
};

}  // namespace limno::discovery
