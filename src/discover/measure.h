#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"

// Support and confidence. What to count and what it comes to are apart from the counting, which a cluster may do.
namespace limno::discovery {

struct Measures {
  std::uint64_t support = 0;     // the rows that the rule has something to say about
  std::uint64_t exceptions = 0;  // the rows that would have to change for it to hold
  double confidence = 1;         // one less the exceptions' share of the support, summed over the rule's tables
  Count violations = 0;
};

using RowsByRelation = std::map<ir::RelationId, std::uint64_t>;

// Some of the rows that a rule covers.
struct RuleScope {
  std::optional<ir::Rule> answers;  // the rows in its violations; scopes of one name have the same

  // Without it, `relation` has as many covered rows as `like` has rows.
  ir::RelationId relation = 0, like = 0;
};

// `may_be_null` only saves work.
std::vector<RuleScope> scopes_of(const ir::Program& program, const ir::Rule& rule,
                                 const std::function<bool(ir::RelationId, ColumnId)>& may_be_null);

// For each relation, how many of its rows are in each number of violations. The numbers are from rounded_degree.
using DegreeCounts = std::map<ir::RelationId, std::map<Count, std::uint64_t>>;

// Up, to 12 bits, so that there are few different ones.
Count rounded_degree(Count violations);

// What is counted of one rule. Of `listed` and `degrees`, it has what detail_needed asks for.
struct RuleTally {
  Count violations = 0;
  std::uint64_t excess = 0;
  RowsByRelation covered;                          // the most that any of its scopes gives
  std::vector<std::vector<std::uint64_t>> listed;  // for each atom, its row in each violation
  DegreeCounts degrees;

  void cover(ir::RelationId relation, std::uint64_t rows) { covered[relation] = std::max(covered[relation], rows); }
};

enum class TallyDetail : std::uint8_t { none, listed, degrees };
TallyDetail detail_needed(const ir::Rule& rule, Count violations);

Measures measures_of(const ir::Rule& rule, RuleTally tally);

// Verifies rules on whole tables.
class Measurer {
 public:
  Measurer(const ir::Program& program, Engine& engine) : program_(program), engine_(engine) {}

  Measures measure(const ir::Rule& rule);

 private:
  const RowsByRelation& rows_in_answers(const ir::Rule& scope);

  const ir::Program& program_;
  Engine& engine_;
  std::map<std::string, RowsByRelation> known_scopes_;  // many rules share a key
};

}  // namespace limno::discovery
