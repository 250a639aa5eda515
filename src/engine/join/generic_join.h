#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/join/joiner.h"
#include "engine/join/runtime.h"

namespace limno {

// Expressions that must all be equal, each over a different one of a join's inputs.
struct JoinAttribute {
  struct Member {
    std::size_t input = 0;
    ir::ExprPtr value;
  };
  std::vector<Member> members;
  ir::Op op = ir::Op::equal;  // or same_value, where they may all be null
};

// A worst-case optimal join for cycles of equalities. It binds one attribute at a time in all inputs together, so it
// never builds the join of two that a third would then cut down ("Skew Strikes Back", Ngo, Ré and Rudra).
std::unique_ptr<Joiner> generic_joiner(std::span<const JoinAttribute> attributes, std::vector<Tuples> inputs,
                                       Runtime& runtime);

}  // namespace limno
