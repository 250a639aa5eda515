#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/engine.h"
#include "engine/plan/inputs.h"
#include "exchange/chase/fact_store.h"

namespace limno::warehouse::chasing {

// The sources and views that maps read. Each column is encoded and indexed at most once.
class Sources {
 public:
  Sources(const ir::Mapping& mapping, std::vector<TablePtr> tables, Constants& constants, const Context& context);

  Runtime& runtime() { return runtime_; }
  Constants& constants() { return constants_; }
  const TablePtr& table(ir::RelationId relation);
  const Buffer<Term>& terms(ir::RelationId relation, ColumnId column);
  const TermRows& rows_by_term(ir::RelationId relation, ColumnId column);

 private:
  using Place = std::pair<ir::RelationId, ColumnId>;

  Engine views_;
  Runtime runtime_;
  Constants& constants_;
  std::map<Place, Buffer<Term>> terms_;
  std::map<Place, TermRows> indexes_;
};

// The value of one expression in each match.
struct MatchedTerms {
  const Buffer<Term>* terms = nullptr;  // null for a literal
  const RowId* rows = nullptr;          // null when match i takes term i
  Term literal = null_term;

  RowId row(std::size_t item) const { return rows != nullptr ? rows[item] : static_cast<RowId>(item); }
  Term operator[](std::size_t item) const { return terms != nullptr ? (*terms)[row(item)] : literal; }
};

// Some matches of a left side, in the order of their rows.
struct Matches {
  std::size_t size = 0;
  std::vector<RowList> rows;  // by atom: of its source, or of its FactTable. Null when match i takes row i.
  std::vector<MatchedTerms> values;
};

// Finds the matches of a map that hold a fact which is new or has changed. The engine does the joins: it is handed
// the changed facts, and of the other atoms only the rows that equalities lead to from those.
class LeftSide {
 public:
  LeftSide(const ir::Mapping& mapping, const ir::Map& map, ir::Exprs values, Sources& sources, FactStore& store);

  bool has_news() const;
  // The store is settled. `take` may add facts, which wait for the next call.
  void match_news(const std::function<void(const Matches&)>& take);

 private:
  struct Atom {
    ir::VarId var = 0;
    ir::RelationId relation = 0;
    FactTable* facts = nullptr;           // null for a source
    std::vector<ColumnId> typed, joined;  // the columns that the engine reads as values, and as terms
    TablePtr table;                       // of a source, once it is needed
    FactTable::Mark seen;
  };
  // An equality of two columns that their terms decide.
  struct Tie {
    std::size_t from = 0, to = 0;
    ColumnId from_column = 0, to_column = 0;
  };
  using Selection = std::vector<RowList>;  // by atom; null for all the rows of a source

  std::size_t atom_of(ir::VarId var) const;
  const Schema& schema_of(const Atom& atom) const { return mapping_.program.relations[atom.relation].schema; }
  ir::ExprPtr on_terms(const ir::ExprPtr& condition);
  void note_typed(const ir::Expr& expr);
  bool is_functional_dependency() const;

  std::size_t size_of(const Atom& atom) const;
  const Buffer<Term>& terms_of(const Atom& atom, ColumnId column) const;
  RowList partners(const Tie& tie, const Buffer<RowId>& rows, std::size_t most) const;
  void narrow(Selection& selection) const;
  Tuples input_of(Atom& atom, const RowList& rows);
  void join(const Selection& selection, const std::function<void(const Matches&)>& take);
  void pair_with_firsts(const RowList& rows, const std::function<void(const Matches&)>& take);
  void hand_over(const Tuples& answers, const Selection& selection, const std::function<void(const Matches&)>& take);

  const ir::Mapping& mapping_;
  const ir::Map& map_;
  ir::Exprs values_, conditions_;
  Sources& sources_;
  FactStore& store_;
  std::vector<Atom> atoms_;
  std::vector<Tie> ties_;  // each in both directions
  bool started_ = false;
};

}  // namespace limno::warehouse::chasing
