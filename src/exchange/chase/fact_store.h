#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "exchange/chase/fact_table.h"
#include "exchange/chase/history.h"

namespace limno::warehouse::chasing {

// A term, and the match that put it where it was read.
struct Witnessed {
  Term term = null_term;
  Cause cause = no_cause;
};

struct CellRef {
  FactRef fact;
  ColumnId column = 0;
};

// All the facts of a chase, and which unknowns are equal.
//
// Equating changes no cell, so what a map reads holds still while it fires. `settle` then rewrites the facts, and
// merges those whose keys have become equal.
class FactStore {
 public:
  FactStore(const ir::Mapping& mapping, std::optional<std::uint64_t> most_steps, const Context& context);

  // The targets' tables come first.
  FactTable& table(std::size_t index) { return tables_[index]; }
  // A set of tuples that `settle` keeps up to date as it does the facts.
  std::size_t add_set(std::size_t width, std::vector<ColumnId> open);
  void clear_set(std::size_t index) { tables_[index] = FactTable(0, {}, {}); }
  History& history() { return *history_; }

  Term fresh_unknown();
  // Counts a new fact, unless the limit has been reached.
  bool take_step() {
    stopped_ |= steps_left_ == 0;
    if (!stopped_) --steps_left_;
    return !stopped_;
  }
  bool stopped() const { return stopped_; }

  // What the term has been equated with: a constant, or the unknown that stands for its class.
  Term canonical(Term term);
  Witnessed canonical(Witnessed value);
  Witnessed witnessed(CellRef cell) const;

  // Both are canonical and they differ. Returns false, and does nothing, if both are constants.
  bool equate(Witnessed a, Witnessed b);
  // The cell will hold this constant once the store is settled.
  void overrule(CellRef cell, Witnessed value) { overruled_.push_back({cell, value}); }
  // `map` is none for a key. A value that is dropped from one cell again is not reported again.
  void report(std::optional<std::size_t> map, CellRef cell, Witnessed kept, Witnessed dropped);

  void settle();
  Chased finish() &&;

 private:
  struct Overruled {
    CellRef cell;
    Witnessed value;
  };
  struct Class {
    Term parent;  // itself for the one that stands for the class
    Cause cause;  // of a parent that is a constant
    std::uint32_t size;
  };

  bool is_target(std::size_t index) const { return index < mapping_.targets.size(); }
  bool is_stale(Term term) const {
    return is_unknown(term) && unknown_of(term) < classes_.size() && classes_[unknown_of(term)].parent != term;
  }
  Unknown root_of(Unknown unknown);
  void set_cause(CellRef cell, Cause cause);
  Buffer<RowId> stale_rows(FactTable& facts, std::span<const Term> merged);
  void refresh(std::size_t index, RowId row, const Overruled* overruled);
  void merge_facts(FactRef into, RowId merged);

  const ir::Mapping& mapping_;
  const Context& context_;
  std::deque<FactTable> tables_;
  std::shared_ptr<History> history_;
  std::uint64_t steps_left_;
  bool stopped_ = false;

  Unknown unknowns_ = 0;
  Buffer<Class> classes_;  // as far as any unknown has been equated
  Buffer<Term> merged_;    // unknowns that no longer stand for their class, and may still be in cells
  std::size_t passes_ = 0;
  Buffer<Overruled> overruled_;
  // By target and column, as far as needed: for a cell that got its constant later than its fact was made.
  std::vector<std::vector<Buffer<Cause>>> cell_causes_;

  std::vector<SourceConflict> conflicts_;
  FactTable reported_;  // a map, a cell and a dropped value
  std::vector<Term> scratch_;
};

}  // namespace limno::warehouse::chasing
