#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rules/program.h"

namespace limno::discovery {

// Tells which rules follow from others, whichever miner or person wrote them and in whatever form. Each rule is brought
// to *denials*: sets of predicates that must not all hold. A denial follows from any other whose predicates its own
// imply. It errs only towards keeping a rule.
class Implications {
 public:
  // Rules are named by their place in `program`. At first none is in force.
  explicit Implications(const ir::Program& program);

  void set_in_force(std::size_t rule, bool in_force) { in_force_[rule] = in_force; }

  // Whether every violation of the rule is one of another that is in force. A rule that nothing can violate follows
  // too. With `chain`, keys and dependencies may be applied one after another.
  bool follows(std::size_t rule, bool chain) const;
  // The same for each condition of its consequence.
  std::vector<bool> parts_that_follow(std::size_t rule, bool chain) const;

 private:
  struct Predicate {
    std::uint32_t subject = 0;   // the two sides of a comparison, the side that a constant bounds, or all of it
    std::uint8_t outcomes = 0;   // a bit each for less, equal and greater
    std::optional<Value> bound;  // an exact constant

    bool implies(const Predicate& other) const;
  };
  using Predicates = std::vector<Predicate>;

  struct Denial {
    std::size_t rule = 0, part = 0;
    std::vector<Predicates> namings;  // one for each order of its variables
    // If it is about two rows of one relation: how each column of the one compares with itself in the other.
    std::optional<ir::RelationId> paired;
    std::map<ColumnId, std::uint8_t> columns;
  };

  std::uint32_t intern(const std::string& subject);
  Predicate predicate_of(const ir::Expr& condition, const std::function<std::string(ir::VarId)>& name);
  void add_denial(std::size_t rule, std::size_t part, const ir::Exprs& conditions);
  bool follows(const Denial& denial, bool chain) const;
  bool follows_by_dependencies(const Denial& denial) const;

  const ir::Program& program_;
  std::map<std::string, std::uint32_t> subjects_;
  std::vector<Denial> denials_;
  std::vector<std::vector<std::size_t>> denials_of_rule_;
  std::vector<bool> in_force_;
};

}  // namespace limno::discovery
