#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "exchange/search/term_index.h"

namespace limno::warehouse {

// Each may be left empty. Their answers must not change during one search.
struct SearchRules {
  // Whether the fact may go to this row of its target.
  std::function<bool(FactRef fact, RowId row)> admits;
  // Such rows are tried first. In a long list of candidates, a row that was once not preferred stays so.
  std::function<bool(FactRef fact, RowId row)> prefers;
  // For each target, the columns where `close` may accept a term that differs from a constant, or from the value
  // that an unknown had before the search. Free unknowns join exactly.
  std::vector<std::vector<ColumnId>> tolerant;
  std::function<bool(ir::TargetId target, ColumnId column, Term expected, Term actual)> close;
  // With `tolerant`: rows among which are all that fit the pattern and are close to `expected` in the column. Some may
  // be erased. They stay valid for as long as the rules.
  std::function<std::span<const RowId>(ir::TargetId target, std::span<const Term> pattern, ColumnId column,
                                       Term expected)>
      near;
};

enum class SearchResult : std::uint8_t { found, none, undecided };

// Looks for a homomorphism from some facts into an instance. Facts with one possible image are settled first. The
// rest is walked along a join tree with each semi-join's answer remembered, and by backtracking where it is cyclic.
// One object serves any number of searches, on one thread.
class BlockSearch {
 public:
  BlockSearch(const Instance& from, FactFinder& into, SearchRules rules, const Context& context);
  ~BlockSearch();

  // `values` has a term for each unknown of `from`, any_term for those that are free; those may take any term, a null
  // too. The facts need not be connected. `budget` is the rows that cyclic parts may try beyond one for each fact.
  // Acyclic parts take polynomial time, and give up only after many times the size of the instance on top of that.
  SearchResult map(std::span<const FactRef> block, std::span<const Term> values, std::uint64_t budget);
  // The same, but the budget holds for acyclic parts too.
  SearchResult try_briefly(std::span<const FactRef> block, std::span<const Term> values, std::uint64_t budget);

  // After `found`: the row that each fact of the block went to.
  std::span<const RowId> images() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace limno::warehouse
