#pragma once

#include <functional>
#include <set>

#include "engine/engine.h"
#include "engine/join/runtime.h"

// From a rule's counts back to its violations. Only rows that are in one take part, so no join meets a dead end.
namespace limno {

// The conditions of the premise and of one breach.
ir::Exprs conditions_of(const ir::Rule& rule, std::size_t breach);

// The rows that one atom takes in any violation.
Tuples violating_rows(const ir::Rule& rule, const Detection& detection, std::size_t atom, const Runtime& runtime);

// Returns false to stop.
using TakeViolations = std::function<bool(std::size_t breach, const Tuples& violations)>;
void list_violations(const ir::Rule& rule, const Detection& detection, Runtime& runtime, const TakeViolations& take);

// Hands over violations, whose variables all have lists of rows, a morsel at a time.
void for_batches(const Tuples& violations, std::size_t breach, const Context& context,
                 const std::function<void(const ViolationBatch&)>& take);

// Examples as they are found. One that has the rows of an earlier one in another order waits until the end.
class ExampleSet {
 public:
  ExampleSet(std::span<const ir::Atom> atoms, std::size_t wanted) : atoms_(atoms), wanted_(wanted) {}

  // Whether it has rows that no example has yet.
  bool offer(Example example);
  bool is_full() const { return examples_.size() >= wanted_; }
  std::size_t violations_seen() const { return seen_.size(); }
  std::vector<Example> finish() &&;

 private:
  std::span<const ir::Atom> atoms_;
  std::size_t wanted_;
  std::vector<Example> examples_, mirrors_;
  std::set<std::vector<RowId>> seen_;
  std::set<std::vector<RowRef>> seen_in_any_order_;
};

std::vector<Example> choose_examples(const ir::Rule& rule, const Detection& detection, std::size_t wanted,
                                     Runtime& runtime);

}  // namespace limno
