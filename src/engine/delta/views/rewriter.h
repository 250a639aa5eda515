#pragma once

#include <string>

#include "engine/delta/view_delta.h"

namespace limno::views {

// Turns grouping, `distinct` and subqueries over whole tables into plain selects over helper relations, which it adds.
class Rewriter {
 public:
  explicit Rewriter(MaintainedProgram& maintained) : maintained_(maintained) {}

  // A select with the same rows that is neither grouped nor distinct.
  ir::Select plain(ir::Select select);

  // Makes each subquery that reads no outer row read a helper of one row.
  void hoist(ir::Exprs& exprs);

  // Makes the relation the union of these plain selects, with the hidden columns that tell its rows apart.
  void define(ir::RelationId id, std::vector<ir::Select> selects);

  ir::RelationId add_answers(std::vector<ir::Select> selects);
  ir::Atom atom_of(ir::RelationId relation) { return {next_variable_++, relation, "helper"}; }
  ir::ExprPtr cell(const ir::Atom& atom, std::size_t column) const;

 private:
  // Aggregates by keys. Once it is flat, `from` is one atom with plain conditions, and the keys are its columns.
  struct Fold {
    ir::Query from;
    ir::Exprs keys, aggregates;
    bool by_bucket = false;  // in place of keys
  };

  ir::RelationId add(const std::vector<ir::Select>& selects, Upkeep upkeep);
  bool can_be_spoilt(const ir::Expr& expr, const ir::Query& from) const;
  Fold flattened(Fold fold);
  // Each of these gives the same keys and aggregates as cells of new relations.
  Fold grouped(Fold fold, Upkeep::Witnesses witnesses = Upkeep::Witnesses::all);
  Fold totalled(Fold fold);
  ir::Select over_groups(const ir::Select& select, Upkeep::Witnesses witnesses);

  ir::ExprPtr hoisted(const ir::ExprPtr& expr);
  ir::ExprPtr counted_apart(const ir::Expr& subquery);
  ir::ExprPtr folded_apart(const ir::Expr& subquery);

  MaintainedProgram& maintained_;
  ir::VarId next_variable_ = 1U << 20U;  // above those that are written
};

// The key of a subquery in MaintainedProgram::hoisted.
std::string hoisting_key(const ir::Expr& subquery);

// Whether the answers of an aggregate over whole tables are worth storing. Those of a join with no equality could be
// far more than its rows.
bool has_storable_answers(const ir::Query& query);

}  // namespace limno::views
