#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exchange/compare.h"
#include "exchange/search/term_index.h"
#include "exchange/shared_unknowns.h"

// The steps of a comparison, and what they share.
namespace limno::warehouse {

// Numbers the facts of all targets from 1, so that zeroed memory names none.
using FactNumber = std::uint32_t;

// A place in Pairing::causes, from 1; 0 for none.
using CauseId = std::uint32_t;

struct TargetPairing : TargetComparison {
  FactNumber first_fact = 0;
  std::unique_ptr<TermIndex> by_key;  // of the real rows
  std::unique_ptr<TermIndex> by_id;   // likewise; null where the ids are plainly distinct
  Buffer<CauseId> causes;             // for each fact
  // For each fact, one more than another row that its finding names: one with its key or id, one that contradicts it,
  // or the one that it matches alone.
  Buffer<RowId> rivals;
};

// The value that most of the rows referring to an unknown give it, where they disagree.
struct Dispute {
  FactRef fact;  // which gives another
  Difference difference;
};

struct Move {
  FactRef fact;
  RowId row = no_row;
};

// A fact is `undecided` until a step gives it a verdict, and `matched` from when it has a partner until it is judged.
struct Pairing {
  Pairing(const Instance& facts, const Warehouse& warehouse, const ir::Mapping& maps, const Constants& terms,
          const Context& job);

  const Instance& core;
  const Instance& real;
  const ir::Mapping& mapping;
  const Constants& constants;
  const Context& context;
  std::vector<TargetPairing> targets;

  // For each unknown:
  Buffer<Term> values;        // any_term while it has none
  Buffer<FactNumber> owners;  // the fact whose own id it is, if that can be keyed
  Buffer<CauseId> lost;       // why it will get no value

  SharedUnknowns links;  // among the columns that maps link to each other

  std::vector<FactRef> causes;    // facts whose findings others wait on
  std::vector<Dispute> disputes;  // in the order of their facts

  FactNumber number_of(FactRef fact) const { return targets[fact.target].first_fact + fact.row; }
  FactRef fact_numbered(FactNumber number) const;
  std::size_t width(ir::TargetId target) const { return core.targets[target].columns.size(); }
  Term term(FactRef fact, ColumnId column) const { return core.targets[fact.target].columns[column][fact.row]; }
  Term cell(ir::TargetId target, RowId row, ColumnId column) const { return real.targets[target].columns[column][row]; }
  Term value_of(Term of) const { return value_in(values, of); }
  bool is_free(Term of) const { return value_of(of) == any_term; }
  Verdict& verdict(FactRef fact) { return targets[fact.target].verdicts[fact.row]; }
  RowId& partner(FactRef fact) { return targets[fact.target].partners[fact.row]; }

  template <typename Visit>
  void for_each_fact(Visit visit) const {
    for (ir::TargetId target = 0; target < targets.size(); ++target) {
      for (RowId row = 0; row < core.targets[target].size; ++row) {
        context.check_cancelled();
        visit(FactRef{target, row});
      }
    }
  }
  // Calls visit(column, unknown).
  template <typename Visit>
  void for_each_free_unknown(FactRef fact, Visit visit) const {
    for (ColumnId column = 0; column < width(fact.target); ++column)
      if (is_free(term(fact, column))) visit(column, unknown_of(term(fact, column)));
  }

  // Whether a cell that is not the fact's term is near enough to it. Only constants have a tolerance.
  bool tolerates(ir::TargetId target, ColumnId column, Term expected, Term actual) const;
  // Whether the row has what is known of the fact, in all columns but `except`.
  bool fits(FactRef fact, RowId row, std::optional<ColumnId> except = {}) const;
  // False if the row has a null where the fact has a link.
  bool keeps_links(FactRef fact, RowId row) const;
  // What a row must hold exactly to fit the fact, with any_term in the other columns.
  std::vector<Term> pattern_of(FactRef fact) const;
  // The real rows that have the key of this one.
  std::span<const RowId> rows_keyed_like(ir::TargetId target, RowId row) const;

  // The cause under which to show what waits on this fact.
  CauseId cause_from(FactRef fact);
};

// Pairs the facts whose keys are or become known. Returns the others, in order.
Buffer<FactRef> pair_by_keys(Pairing& pairing);

// Gives each of these facts a partner or a verdict.
void pair_by_blocks(Pairing& pairing, std::span<const FactRef> facts, std::uint64_t budget);

// Whether the facts have a homomorphism that keeps to the values so far. Unset if the budget ran out.
std::optional<bool> can_be_mapped(const Pairing& pairing, std::span<const FactRef> facts, std::uint64_t budget);

// Of the rows that are still `unexpected`, marks those that other findings account for.
// Returns those that missing facts seem to have become.
std::vector<Move> explain_spare_rows(Pairing& pairing);

}  // namespace limno::warehouse
